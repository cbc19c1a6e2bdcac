//! Keeping a user's macros out of the code that follows their header. After `#define uint ulong`
//! or `#define if(x)`, the probe would write past its buffer.

use std::collections::HashSet;

use crate::model::types::Number;
use crate::source::BuildOptions;

/// Words that are nobody's macros but a header's, and so can simply be undefined.
const PLAIN_WORDS: &str = "__alignof__ __builtin_classify_type __builtin_offsetof \
    __builtin_types_compatible_p __typeof__ char const enum if int long signed sizeof struct \
    typedef union unsigned void volatile";

/// Words that may be a driver's own macros, which must come back. The numbers' names are too.
const DRIVERS_WORDS: &str = "CLK_LOCAL_MEM_FENCE __global __kernel barrier bool constant \
    get_global_id global kernel local";

/// `declarations` and then `code`, in which the words that we write mean what the driver has them
/// mean, whatever the declarations or a `-D` in `options` define.
pub(crate) fn after_declarations(declarations: &str, options: &str, code: &str) -> String {
    let is_name_end = |c: char| !c.is_alphanumeric() && c != '_';
    let options = BuildOptions::parse(options);
    let numbers = Vec::from_iter(Number::all().map(|number| number.to_string()));
    let mut before = String::new();
    let mut after = String::new();
    for word in numbers.iter().map(String::as_str).chain(DRIVERS_WORDS.split(' ')) {
        if options.sets_macro(word) {
            after += &format!("#undef {word}\n");
        } else {
            before += &format!("#pragma push_macro(\"{word}\")\n");
            after += &format!("#pragma pop_macro(\"{word}\")\n");
        }
    }
    let our_names = code.split(is_name_end).filter(|word| word.starts_with("cl_layout_"));
    let mut seen = HashSet::new();
    for word in PLAIN_WORDS.split(' ').chain(our_names).filter(|word| seen.insert(*word)) {
        after += &format!("#undef {word}\n");
    }
    format!("{before}{declarations}\n{after}{code}")
}
