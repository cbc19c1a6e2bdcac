//! The layouts of the types that a program's kernels take, as NVRTC measures them.

use std::collections::HashMap;
use std::ffi::c_long;
use std::sync::Mutex;

use crate::check::{Admission, Backend, Caller, Candidate, CheckOptions, Doubt, Fit, Wanted};
use crate::cuda::backend::CudaBackend;
use crate::cuda::compiler::NvrtcCompiler;
use crate::cuda::signature::ParameterType;
use crate::error::Result;
use crate::lock::lock;
use crate::model::layout::{Layout, Rules, Shape};
use crate::model::types::{Number, Scalar, Target, Type};
use crate::probe::{Subject, measure};
use crate::source::{Header, Oracle, Outline, SketchMember};
use crate::text::emit;

/// A type's name, and the identity of the layout that it was asked about with, or 0.
type Key = (String, usize);

/// With that layout, which so keeps its identity from going to another.
type Answer = (Option<Layout>, Result<Wanted, Doubt>);

pub(in crate::cuda) struct ParameterTypes {
    /// It has no GPU, as the compiler's answers are enough.
    pub compiler: NvrtcCompiler,
    pub outline: Outline,
    header: Header,
    declared: Vec<Type>,
    measured: Mutex<HashMap<Key, Answer>>,
}

impl ParameterTypes {
    /// `header` starts with our declarations of `declared`.
    pub fn new(compiler: NvrtcCompiler, header: Header, declared: &[Type]) -> Self {
        let outline = Outline::of_header(&header, Target::Cuda);
        let declared = emit::declared(declared).into_iter().cloned().collect();
        Self { compiler, outline, header, declared, measured: Mutex::default() }
    }

    pub fn declared(&self, name: &str) -> Option<&Type> {
        self.declared.iter().find(|ty| emit::cuda_name(ty) == name)
    }

    /// What a parameter holds or points to. `like` names the members and constants to look for.
    pub fn wanted(
        &self,
        ty: &ParameterType,
        like: Option<&Layout>,
    ) -> Result<Result<Wanted, Doubt>> {
        let name = ty.bare_type.as_str();
        let like = like.map(|like| like.dimensions().0).filter(|like| {
            matches!(like.shape(), Shape::Record(..) | Shape::Enum(..))
                && self.declared(name).is_none()
        });

        self.measure_ahead([name], like)?;
        let known = lock(&self.measured)[&key(name, like)].1.clone();
        let Ok(mut wanted) = known else { return Ok(known) };

        for len in ty.extents.iter().rev() {
            wanted.layout = Layout::array(wanted.layout, *len)?;
        }
        Ok(Ok(Wanted { is_pointer: ty.is_pointer, ..wanted }))
    }

    /// How a Rust type with the layout `given` fits what is `wanted`.
    pub fn admission(&self, given: &Layout, wanted: Result<Wanted, Doubt>) -> Admission {
        let fit = wanted.map_or_else(Fit::Unknown, |wanted| {
            let is_declared = self.declared(&wanted.name).is_some();
            Fit::of_rust_type(given, wanted, is_declared)
        });
        fit.admission(Caller::Rust)
    }

    /// One probe for all is far quicker than one for each.
    pub fn measure_ahead<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
        like: Option<&Layout>,
    ) -> Result<()> {
        let mut known = lock(&self.measured);
        let mut candidates: Vec<Candidate> = Vec::new();
        for name in names {
            if known.contains_key(&key(name, like)) || candidates.iter().any(|it| it.name == name) {
                continue;
            }
            let wanted = match scalar_called(name) {
                _ if name == "void" => Err(Doubt::VoidPointer),
                // An integer may have constants that stand for an enum's.
                Some(scalar) if !like.is_some_and(|it| matches!(it.shape(), Shape::Enum(..))) => {
                    Ok(Wanted::known(name, Layout::predicted(&scalar.into())?, false))
                }
                _ => {
                    candidates.push(self.candidate(name, like)?);
                    continue;
                }
            };
            known.insert(key(name, like), (like.cloned(), wanted));
        }

        for (name, wanted) in self.measure(candidates)? {
            known.insert(key(&name, like), (like.cloned(), wanted));
        }
        Ok(())
    }

    fn candidate(&self, name: &str, like: Option<&Layout>) -> Result<Candidate> {
        let declared =
            self.declared(name).map(|ty| Rules::new(Target::Cuda).layout(ty)).transpose()?;
        let sketch = declared.as_ref().map(SketchMember::of);
        let expected = match declared.or(like.cloned()) {
            Some(layout) => layout,
            None => Subject::unknown(name)?.expected,
        };

        let candidate = Candidate::new(0, name.to_owned(), expected, &CheckOptions::default());
        Ok(Candidate { kernel_name: format!("::{name}"), sketch, ..candidate })
    }

    fn measure(&self, candidates: Vec<Candidate>) -> Result<Vec<(String, Result<Wanted, Doubt>)>> {
        // Only these are worth loading libclang for.
        let (mut users, mut all): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|it| it.sketch.is_none() && !is_built_in(&it.name));
        if !users.is_empty() {
            CudaBackend::without_gpu(self.compiler.toolkit)
                .list_members(&mut users, &self.header)?;
        }
        all.append(&mut users);

        let subjects = all.iter().map(|it| Subject {
            spellings: vec![it.name.clone()],
            expected: it.host.clone(),
            sketch: it.sketch.clone(),
        });
        let measured = measure(&self.compiler, &self.outline, subjects.collect())?;

        let settled = Oracle::Nvrtc.settles(self.header.cuda_compiler);
        let each = all.into_iter().zip(measured).map(|(candidate, measured)| {
            let wanted = match measured {
                None => Err(Doubt::Unmeasured),
                Some(_) if candidate.dispute(settled).is_some() => Err(Doubt::Disputed),
                Some(measured) => Ok(Wanted::measured(&candidate.name, measured, false)),
            };
            (candidate.name, wanted)
        });
        Ok(each.collect())
    }
}

fn key(name: &str, like: Option<&Layout>) -> Key {
    (name.to_owned(), like.map_or(0, Layout::identity))
}

fn scalar_called(name: &str) -> Option<Scalar> {
    match name {
        "bool" => Some(Scalar::Bool),
        "char" => Some(Scalar::Char),
        "long" | "unsigned long" => Scalar::integer(size_of::<c_long>(), name == "long"),
        _ => Number::all().map(Number::scalar).find(|scalar| scalar.cuda_name() == name),
    }
}

fn is_built_in(name: &str) -> bool {
    scalar_called(name).is_some()
        || name.starts_with("__")
        || Number::all().any(|number| number.cuda_vector_name().as_deref() == Some(name))
}
