//! A layout as one line of text that changes whenever its members do.

use std::collections::HashSet;

use super::{Layout, Shape};
use crate::model::types::brackets;

impl Layout {
    /// Such as `{float3 at @0; int n @16} 32`. Baselines store this, so its form is fixed. It has no
    /// record's name, which not every compiler gives.
    pub(crate) fn spelled_out(&self) -> String {
        let mut text = String::new();
        self.spell_out(&mut text, &mut HashSet::new());
        text
    }

    fn spell_out(&self, text: &mut String, seen: &mut HashSet<usize>) {
        let (element, shape) = self.dimensions();
        match element.shape() {
            Shape::Number(number) | Shape::Enum(number, _) => *text += &number.to_string(),
            Shape::Record(..) if seen.insert(element.identity()) => {
                text.push('{');
                for (index, member) in element.named_members().iter().enumerate() {
                    *text += if index == 0 { "" } else { "; " };
                    member.layout.spell_out(text, seen);
                    *text += &format!(" {} @{}", member.label(), member.offset);
                }
                *text += &format!("}} {}", element.size());
            }
            _ => *text += &format!("{{..}} {}", element.size()),
        }
        *text += &brackets(&shape);
    }
}
