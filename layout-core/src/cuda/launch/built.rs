//! Source that is compiled for one GPU, with its kernels and variables.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaModule, CudaStream};

use super::function::{Function, Parameter};
use super::module::Module;
use super::parameter_types::ParameterTypes;
use crate::cuda::compiler::NvrtcCompiler;
use crate::cuda::driver::Doing;
use crate::cuda::ptx::{self, Entry};
use crate::cuda::signature::{self, ParameterType};
use crate::cuda::toolkit::{Compiled, Toolkit};
use crate::error::{Error, Result, error, suggest};
use crate::lock::lock;
use crate::model::types::{Target, Type};
use crate::source::{
    CudaCompiler, Header, Mentions, NVRTC_AS_NVCC, VERSIONS, refuse_other_languages,
};
use crate::text::emit::{self, GENERATED, Padding};

/// What a program is made from.
#[derive(Debug)]
pub(in crate::cuda) struct Recipe {
    pub source: Header,
    /// They are declared before the source.
    pub declared: Vec<Type>,
    /// Of kernels that are templates, such as `scale<float>`.
    pub instances: Vec<String>,
    /// PTX to run in place of what NVRTC makes.
    pub prebuilt: Option<String>,
}

pub(in crate::cuda) struct Built {
    pub log: String,
    pub types: Arc<ParameterTypes>,
    compiler: NvrtcCompiler,
    stream: Arc<CudaStream>,
    state: Mutex<State>,
}

struct State {
    module: Module,
    /// Whether a kernel or a variable of the module has been given out.
    is_in_use: bool,
    instances: Vec<String>,
    /// What NVRTC has made of each kernel of the source, under the name that it is asked for by.
    kernels: Vec<(String, Entry)>,
    signatures: HashMap<String, Result<Vec<ParameterType>>>,
    functions: BTreeMap<String, Arc<Function>>,
}

/// A variable in global or constant memory.
pub(in crate::cuda) struct Global {
    pub module: Arc<CudaModule>,
    pub symbol: String,
    /// A pointer to it.
    pub ty: ParameterType,
}

impl Built {
    pub fn new(
        toolkit: &'static Toolkit,
        stream: &Arc<CudaStream>,
        recipe: Recipe,
    ) -> Result<Self> {
        let header = recipe.header(toolkit)?;
        let Recipe { declared, instances, prebuilt, .. } = recipe;

        let gpu = prebuilt.is_none().then(|| stream.clone());
        let compiler = NvrtcCompiler::new(toolkit, &header, gpu)?;
        let compiled = compiler.compile_instances(&instances).map_err(with_likely_remedy)?;

        let kernels = kernels_of(&compiled, &instances);
        let module = match prebuilt {
            Some(ptx) => Module::prebuilt(stream, ptx)?,
            None => Module::load(stream, &compiled)?,
        };
        kernels.iter().try_for_each(|(_, entry)| module.counterpart(entry).map(drop))?;

        let (signatures, functions) = Default::default();
        let state = State { module, is_in_use: false, instances, kernels, signatures, functions };
        Ok(Self {
            log: compiled.log,
            types: Arc::new(ParameterTypes::new(compiler.without_gpu(), header, &declared)),
            compiler,
            stream: stream.clone(),
            state: Mutex::new(state),
        })
    }

    pub fn kernel_names(&self) -> Vec<String> {
        lock(&self.state).kernel_names()
    }

    pub fn function(&self, name: &str) -> Result<Arc<Function>> {
        let state = &mut *lock(&self.state);
        if let Some(known) = state.functions.get(name) {
            return Ok(known.clone());
        }

        let is_new_instance =
            name.contains('<') && state.kernels.iter().all(|(own, _)| own != name);
        let own_module = if is_new_instance { self.instantiate(name, state)? } else { None };
        let source = state.entry(name)?.clone();
        let types = self.signature(name, state)?;

        let module = own_module.as_ref().unwrap_or(&state.module);
        let entry = module.counterpart(&source)?.filter(|it| it.parameters.len() == types.len());
        let entry = entry.ok_or_else(|| {
            error!(Name, "the PTX has no kernel `{name}` as the source has it")
                .help("build it again")
        })?;

        let names = self.parameter_names(name, types.len());
        let each = names.into_iter().zip(types).zip(&entry.parameters);
        let parameters = each.map(|((name, ty), room)| Parameter::new(name, ty, room.size));
        let raw = module.raw.load_function(&entry.symbol).doing("loading a kernel")?;
        let function = Arc::new(Function::new(name, parameters.collect(), self.types.clone(), raw));

        state.is_in_use = true;
        state.functions.insert(name.to_owned(), function.clone());
        Ok(function)
    }

    pub fn global(&self, name: &str) -> Result<Global> {
        let state = &mut *lock(&self.state);
        let Module { raw, variables, .. } = &state.module;
        let Some((_, symbol)) = variables.iter().find(|(own, _)| own == name) else {
            let names = Vec::from_iter(variables.iter().map(|(name, _)| name.as_str()));
            let remedy = match names[..] {
                [] => {
                    "declare it as `__constant__` or `__device__`, and not as `static`".to_owned()
                }
                _ => suggest(name, &names),
            };
            return Err(error!(Name, "the program has no variable `{name}`").help(remedy));
        };

        state.is_in_use = true;
        let ty = signature::of_expression(&self.types.compiler, &format!("&::{name}"))?;
        Ok(Global { module: raw.clone(), symbol: symbol.clone(), ty })
    }

    /// Compiles an instance that the program was not built with. Gives its module, if it has its own.
    fn instantiate(&self, name: &str, state: &mut State) -> Result<Option<Module>> {
        let instances = [&state.instances[..], &[name.to_owned()]].concat();
        let compiled = self.compiler.compile_instances(&instances)?;
        let kernel = kernels_of(&compiled, &instances).pop().filter(|(own, _)| own == name);
        let kernel = kernel.ok_or_else(|| error!(Name, "`{name}` is no kernel"))?;

        let mut own_module = None;
        if !state.module.is_prebuilt && state.module.counterpart(&kernel.1)?.is_none() {
            let module = Module::load(&self.stream, &compiled)?;
            if !state.is_in_use {
                (state.module, state.instances) = (module, instances);
            } else if let Some(variable) = &module.used_variable {
                return Err(error!(
                    Build,
                    "`{name}` is asked for after the program was used, so it would not share its variable `{variable}`"
                )
                .help("name the instance before the build: with `instance` in Rust, and `name_expressions=` in Python"));
            } else {
                own_module = Some(module);
            }
        }
        state.kernels.push(kernel);
        Ok(own_module)
    }

    /// Each question compiles the whole source, so it is about all kernels that have had none.
    fn signature(&self, name: &str, state: &mut State) -> Result<Vec<ParameterType>> {
        if !state.signatures.contains_key(name) {
            let mut names = state.kernel_names();
            names.retain(|name| !state.signatures.contains_key(name) && state.entry(name).is_ok());
            let signatures = signature::of_each(&self.types.compiler, &names);
            state.signatures.extend(names.into_iter().zip(signatures));
        }
        state.signatures[name].clone()
    }

    /// The types of all parameters that are known by now.
    #[cfg(feature = "ndarray")]
    pub fn measure_ahead(&self) -> Result<()> {
        let state = lock(&self.state);
        let types = state.signatures.values().flatten().flatten();
        self.types.measure_ahead(types.map(|ty| ty.bare_type.as_str()), None)
    }

    fn parameter_names(&self, kernel: &str, count: usize) -> Vec<String> {
        let name = kernel.split('<').next().and_then(|it| it.rsplit("::").next()).unwrap_or(kernel);
        let declared = |words: &Vec<String>| {
            let declarator = words.split(|word| word == "[" || word == "=").next()?;
            let last = declarator.iter().skip(1).rfind(|word| *word != ")")?;
            Target::Cuda.may_have(last).then(|| last.clone())
        };
        match self.types.outline.signature(name.trim()) {
            Some(list) if list.len() == count => {
                list.iter().map(|words| declared(words).unwrap_or_default()).collect()
            }
            _ => vec![String::new(); count],
        }
    }
}

impl Recipe {
    fn header(&self, toolkit: &Toolkit) -> Result<Header> {
        refuse_other_languages(&self.source, Target::Cuda)?;
        let mut header = self.source.clone();
        if !self.declared.is_empty() {
            let declarations = emit::cuda(&self.declared, Padding::Minimal)?;
            header = Header::new(GENERATED, declarations).followed_by(header);
        }

        let Some(ptx) = &self.prebuilt else {
            return Ok(header.cuda_compiler(CudaCompiler::Nvrtc));
        };
        if ptx::kernels(ptx).is_empty() || ptx.contains('\0') {
            return Err(error!(Argument, "the prebuilt text is no PTX with a kernel")
                .help("pass the text that `nvcc -ptx` writes"));
        }
        if let Some(number) = ptx::architecture(ptx).filter(|it| toolkit.architectures.contains(it))
            && header.options.architecture().is_none()
        {
            header = header.options(&format!("-arch=compute_{number}"));
        }
        if header.cuda_compiler == Some(CudaCompiler::Nvrtc) {
            return Ok(header);
        }

        let mentions = Mentions::of(&header);
        let mut macros =
            [mentions.open_among(NVRTC_AS_NVCC), mentions.open_limits()].concat().join(" ");
        for (name, range) in VERSIONS {
            if !mentions.telling_versions(name, range).is_empty() {
                let version = ptx::version(ptx, name).ok_or_else(|| {
                    error!(
                        Build,
                        "the source depends on `{name}`, and the PTX does not show its value"
                    )
                    .help(format!(
                        "give the one that nvcc had, as in `.options(\"-D{name}={}\")`",
                        range[1]
                    ))
                })?;
                macros += &format!(" -D{name}={version}");
            }
        }
        Ok(header.options(&macros).cuda_compiler(CudaCompiler::Nvcc))
    }
}

impl State {
    fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|(name, _)| name.clone()).collect()
    }

    fn entry(&self, name: &str) -> Result<&Entry> {
        let mut named = self.kernels.iter().filter(|(own, _)| own == name);
        match (named.next(), named.next()) {
            (Some((_, only)), None) => Ok(only),
            (Some(_), Some(_)) => {
                Err(error!(Name, "the program has several kernels called `{name}`")
                    .help("give each a name of its own"))
            }
            (None, _) => {
                let names = self.kernel_names();
                Err(error!(Name, "the program has no kernel `{name}`, but {names:?}")
                    .help("a kernel must not be `static`; name a template's instance as in `scale<float>`"))
            }
        }
    }
}

/// The plain kernels, and then `instances`.
fn kernels_of(compiled: &Compiled, instances: &[String]) -> Vec<(String, Entry)> {
    let entries = ptx::kernels(&compiled.ptx);
    let plain = entries.iter().filter_map(|entry| Some((entry.name.clone()?, entry.clone())));
    let mut kernels = Vec::from_iter(plain);

    for (name, symbol) in instances.iter().zip(&compiled.symbols) {
        if let Some(entry) = entries.iter().find(|entry| entry.symbol == *symbol)
            && kernels.iter().all(|(own, _)| own != name)
        {
            kernels.push((name.clone(), entry.clone()));
        }
    }
    kernels
}

/// For the mistakes that come from having declarations in two places.
fn with_likely_remedy(error: Error) -> Error {
    if error.build_log().is_some_and(|log| log.contains("has already been defined")) {
        return error.help("a type that is passed to `declare` must not be in the source too");
    }
    error
}
