//! What is known of a host's variables at one point of a function.

use std::collections::{BTreeMap, HashMap};

use clang::Entity;

/// A place that holds handles beyond one function's run. A member is one slot for all objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot {
    /// The same in every file that declares it.
    pub id: String,
    pub name: String,
    pub is_global: bool,
    /// A constant subscript or key. Without one, any element is meant.
    pub element: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Possibility {
    Kernel(String),
    /// Whatever the slot holds.
    Slot(Slot),
    /// Whatever is assigned through this reference or pointer.
    WrittenThrough(Slot),
    Text(String),
    Number(i64),
    /// An OpenCL call's result. A branch on it handles errors, and chooses no kernel.
    Status,
    /// The result of `clCreateBuffer`. A branch on it is one on a status.
    Buffer,
    Unknown,
}

/// All that an expression may be. It has no possibility if it is null, or not set yet.
///
/// A possibility is *sure* if no condition that was tested since it was chosen can rule it out.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Value(BTreeMap<Possibility, bool>);

impl From<Possibility> for Value {
    fn from(only: Possibility) -> Self {
        Self(BTreeMap::from([(only, true)]))
    }
}

impl Value {
    pub fn unknown() -> Self {
        Possibility::Unknown.into()
    }

    /// Each with whether it is sure.
    pub fn possibilities(&self) -> impl Iterator<Item = (&Possibility, bool)> {
        self.0.iter().map(|(possibility, is_sure)| (possibility, *is_sure))
    }

    pub fn only(&self) -> Option<&Possibility> {
        self.0.keys().next().filter(|_| self.0.len() == 1)
    }

    pub fn number(&self) -> Option<i64> {
        match self.only() {
            Some(Possibility::Number(number)) => Some(*number),
            _ => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        self.0.contains_key(&Possibility::Unknown)
    }

    pub fn is_status(&self) -> bool {
        let is_result =
            |found: &Possibility| matches!(found, Possibility::Status | Possibility::Buffer);
        self.0.keys().any(is_result)
            && self
                .0
                .keys()
                .all(|other| is_result(other) || matches!(other, Possibility::Number(_)))
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.0.keys().filter_map(|possibility| match possibility {
            Possibility::Slot(slot) => Some(slot),
            _ => None,
        })
    }

    /// Whether it may be a string that could name a kernel.
    pub fn has_name(&self) -> bool {
        let is_name =
            |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
        self.0
            .keys()
            .any(|possibility| matches!(possibility, Possibility::Text(text) if is_name(text)))
    }

    /// The kernels that have these strings as their names.
    pub fn into_kernels(self) -> Self {
        self.map(|possibility| match possibility {
            Possibility::Text(name) => Possibility::Kernel(name),
            _ => Possibility::Unknown,
        })
    }

    /// The element of this array or map that `key` picks.
    pub fn element(self, key: &Self) -> Self {
        let element = match key.only() {
            Some(Possibility::Number(number)) => Some(number.to_string()),
            Some(Possibility::Text(text)) => Some(text.clone()),
            _ => None,
        };
        self.map(|possibility| match possibility {
            Possibility::Slot(slot) => Possibility::Slot(Slot { element: element.clone(), ..slot }),
            other => other,
        })
    }

    fn map(self, change: impl Fn(Possibility) -> Possibility) -> Self {
        Self(
            self.0
                .into_iter()
                .map(|(possibility, is_sure)| (change(possibility), is_sure))
                .collect(),
        )
    }

    pub fn or(mut self, other: Self) -> Self {
        for (possibility, is_sure) in other.0 {
            *self.0.entry(possibility).or_default() |= is_sure;
        }
        // A counter in a loop would never settle.
        let is_number = |possibility: &Possibility| matches!(possibility, Possibility::Number(_));
        let numbers = self.0.keys().filter(|possibility| is_number(possibility)).count();
        if numbers > 1 || self.0.contains_key(&Possibility::Unknown) {
            self.0.retain(|possibility, _| !is_number(possibility));
            self.0.insert(Possibility::Unknown, true);
        }
        self
    }

    /// As it is behind a condition, which may be the one that chose among its possibilities.
    pub fn guarded(mut self) -> Self {
        if self.0.len() > 1 {
            self.0
                .iter_mut()
                .for_each(|(possibility, is_sure)| *is_sure = *possibility == Possibility::Unknown);
        }
        self
    }
}

/// The values of a function's own variables. One that is not listed is unknown.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Variables<'a>(HashMap<Entity<'a>, Value>);

/// `None` where no run of the function gets to.
pub(super) type State<'a> = Option<Variables<'a>>;

impl<'a> Variables<'a> {
    pub fn get(&self, variable: Entity<'a>) -> Value {
        self.0.get(&variable).cloned().unwrap_or_else(Value::unknown)
    }

    pub fn set(&mut self, variable: Entity<'a>, value: Value) {
        if value.only() == Some(&Possibility::Unknown) {
            self.0.remove(&variable);
        } else {
            self.0.insert(variable, value);
        }
    }

    pub fn guard(&mut self) {
        self.0.values_mut().for_each(|value| *value = std::mem::take(value).guarded());
    }

    /// As [`joined`], with each variable that differs [guarded](Value::guarded).
    pub fn join_guarded(&mut self, other: &Self) {
        let variables = Vec::from_iter(self.0.keys().chain(other.0.keys()).copied());
        for variable in variables {
            if self.0.get(&variable) != other.0.get(&variable) {
                self.set(variable, self.get(variable).or(other.get(variable)).guarded());
            }
        }
    }

    /// Undoes [`guard`](Self::guard) for the variables that have not changed since `before`.
    pub fn unguard(&mut self, before: Self) {
        for (variable, value) in before.0 {
            if self.0.get(&variable) == Some(&value.clone().guarded()) {
                self.0.insert(variable, value);
            }
        }
    }
}

/// The state where two ways meet.
pub(super) fn joined<'a>(a: State<'a>, b: State<'a>) -> State<'a> {
    let (a, b) = match (a, b) {
        (Some(a), Some(b)) if a != b => (a, b),
        (a, b) => return a.or(b),
    };
    let mut both = Variables::default();
    for &variable in a.0.keys().chain(b.0.keys()) {
        both.set(variable, a.get(variable).or(b.get(variable)));
    }
    Some(both)
}
