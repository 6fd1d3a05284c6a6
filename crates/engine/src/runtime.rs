//! ONNX Runtime: loading the library, choosing the device, and how sessions are set up.

use crate::{import, operators};
use grounded_models::{Error, ErrorKind, Result, launch};
use ort::{
    environment::Environment,
    ep::{ArenaExtendStrategy, CUDA},
    logging::LogLevel,
    session::{Session, builder::SessionBuilder},
    value::Tensor,
};
use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// ONNX Runtime allows a process one environment, ever.
static ENVIRONMENT: OnceLock<Result<Environment>> = OnceLock::new();

/// Some faults of CUDA last as long as the process.
static HAS_GPU_FAILED: AtomicBool = AtomicBool::new(false);

pub(crate) fn has_gpu_failed() -> bool {
    HAS_GPU_FAILED.load(Relaxed)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Cpu,
    Cuda,
}

impl Device {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
        }
    }

    /// A GPU's refusal is no sign of a damaged model, and its lack of memory has remedies of its own.
    pub(crate) fn explain(self, error: Error) -> Error {
        let text = error.message.to_lowercase();
        match self {
            Self::Cpu => error,
            Self::Cuda if ["out of memory", "to allocate", "alloc_failed"].iter().any(|sign| text.contains(sign)) => {
                ErrorKind::OutOfMemory
                    .error(format!("the GPU is out of memory: {:.300}", error.message))
                    .with_hint("Free some, set grounded.engine to shared, or set grounded.device to cpu.")
            }
            Self::Cuda if error.kind == ErrorKind::ModelCorrupt => Error { kind: ErrorKind::Engine, ..error },
            Self::Cuda => {
                HAS_GPU_FAILED.store(true, Relaxed);
                error
            }
        }
    }
}

pub struct Runtime {
    library: PathBuf,
    pub(crate) threads: usize,
    /// None leaves the choice to us.
    wanted: Option<Device>,
    /// Whether a session runs on CUDA, or why not.
    cuda: OnceLock<std::result::Result<(), String>>,
}

impl Runtime {
    /// With `threads` 0, the count follows the cores.
    pub fn new(library: PathBuf, threads: usize, wanted: Option<Device>) -> Self {
        Self { library, threads: launch::threads(threads), wanted, cuda: OnceLock::new() }
    }

    /// The device that encoders run on, or why there can be none.
    pub fn device(&self) -> Result<Device> {
        let environment = self.environment()?;
        // A provider is accepted long before it first touches the GPU, so this runs a model.
        let probe = || -> ort::Result<()> {
            let mut session = self.builder(environment, Device::Cuda)?.commit_from_memory(&import::smallest_graph())?;
            session.run(ort::inputs![Tensor::from_array(([1usize], vec![0f32]))?]).map(drop)
        };
        self.choose(|| self.cuda.get_or_init(|| probe().map_err(|cause| format!("{cause:.300}"))).clone())
    }

    /// Why `auto` chose the CPU.
    pub(crate) fn why_not_cuda(&self) -> Option<&str> {
        self.cuda.get()?.as_ref().err().map(|cause| cause.trim())
    }

    pub(crate) fn choose(&self, cuda: impl FnOnce() -> std::result::Result<(), String>) -> Result<Device> {
        if self.wanted == Some(Device::Cpu) {
            return Ok(Device::Cpu);
        }
        match cuda() {
            Ok(()) => Ok(Device::Cuda),
            Err(_) if self.wanted.is_none() => Ok(Device::Cpu),
            Err(cause) => Err(ErrorKind::Engine
                .error(format!("CUDA is not available: {}", cause.trim()))
                .with_hint("Install the CUDA builds that docs/gpu.md names, or set grounded.device to auto.")),
        }
    }

    pub(crate) fn session(&self, graph: &Path) -> Result<Session> {
        let (environment, device) = (self.environment()?, self.device()?);
        let open = || self.builder(environment, device)?.commit_from_file(graph);
        let refused = |cause| ErrorKind::ModelCorrupt.error(format!("ONNX Runtime refused the model: {cause}"));
        open().map_err(|cause| device.explain(refused(cause)))
    }

    fn builder(&self, environment: &Environment, device: Device) -> ort::Result<SessionBuilder> {
        let builder = Session::builder(environment)?
            .with_intra_threads(self.threads)?
            // Patterns are kept per input shape, and nearly every batch has a new one.
            .with_memory_pattern(false)?
            .with_config_entry("session.force_spinning_stop", "1")?
            .with_operators(operators::domain(self.threads)?)?
            .with_log_level(LogLevel::Error)?;
        Ok(match device {
            // Packing would copy the mapped weights into each engine's private memory.
            Device::Cpu => builder.with_prepacking(false)?,
            Device::Cuda => {
                let cuda = CUDA::default()
                    .with_arena_extend_strategy(ArenaExtendStrategy::SameAsRequested)
                    // Or else the fused normalisation sums in 16 bits.
                    .with_skip_layer_norm_strict_mode(true);
                builder.with_execution_providers([cuda.build().error_on_failure()])?
            }
        })
    }

    fn environment(&self) -> Result<&'static Environment> {
        let unavailable = |cause: &dyn Display| {
            ErrorKind::Engine.error(format!("could not load ONNX Runtime: {cause}")).with_hint(
                "Set grounded.onnxruntime_path (on the command line, --onnxruntime) to libonnxruntime 1.24 or later.",
            )
        };
        let start = || {
            let builder = ort::init_from(&self.library).map_err(|cause| unavailable(&cause))?;
            builder.with_telemetry(false).build().map_err(|cause| unavailable(&cause))
        };
        ENVIRONMENT.get_or_init(start).as_ref().map_err(Error::clone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_auto_falls_back() {
        let chosen = |wanted, is_there: bool| {
            let cuda = || is_there.then_some(()).ok_or("no driver".into());
            Runtime::new(PathBuf::new(), 1, wanted).choose(cuda).map_err(|error| error.message)
        };
        assert_eq!([chosen(None, true), chosen(None, false)], [Ok(Device::Cuda), Ok(Device::Cpu)]);
        assert_eq!(chosen(Some(Device::Cpu), true), Ok(Device::Cpu));
        assert_eq!(chosen(Some(Device::Cuda), false), Err("CUDA is not available: no driver".into()));
    }

    #[test]
    fn a_full_gpu_is_not_taken_for_a_corrupt_model() {
        let kind = |device: Device, text| device.explain(ErrorKind::ModelCorrupt.error(text)).kind;
        assert_eq!(kind(Device::Cuda, "Failed to allocate memory for requested buffer"), ErrorKind::OutOfMemory);
        assert_eq!(kind(Device::Cuda, "cudaMalloc failed: out of memory"), ErrorKind::OutOfMemory);
        assert_eq!(kind(Device::Cuda, "no kernel image"), ErrorKind::Engine);
        assert_eq!(kind(Device::Cpu, "no kernel image"), ErrorKind::ModelCorrupt);
    }
}
