//! What a transfer's records are: a host type, bound to a layout in CUDA.

use std::sync::{Arc, OnceLock};

use cudarc::driver::CudaStream;

use super::conversion::Conversion;
use crate::check::with_parts_changed;
use crate::error::Result;
use crate::model::layout::{Layout, Rules, Shape};
use crate::model::types::{ByteOrder, Target};
use crate::rust::HostType;
use crate::transfer::copy::Codec;
use crate::transfer::staging::HasCodec;

pub(super) struct Element {
    pub codec: Codec,
    conversion: OnceLock<Option<Conversion>>,
    as_bytes: OnceLock<Result<Arc<Element>>>,
}

impl Element {
    pub fn new(host: HostType, device: Layout) -> Result<Arc<Self>> {
        let codec = Codec::new(host, device)?;
        Ok(Arc::new(Self { codec, conversion: OnceLock::new(), as_bytes: OnceLock::new() }))
    }

    /// With the layout of our own declaration.
    pub fn by_rules(host: HostType) -> Result<Arc<Self>> {
        let layout = Rules::new(Target::Cuda).layout(&host.ty)?;
        Self::new(host, with_parts_changed(&layout, &in_gpus_order)?)
    }

    /// It is made at the first call, so `stream` must always be the same.
    pub fn conversion(&self, stream: &Arc<CudaStream>) -> Result<Option<&Conversion>> {
        if let Some(known) = self.conversion.get() {
            return Ok(known.as_ref());
        }
        let new = Conversion::new(&self.codec, stream)?;
        Ok(self.conversion.get_or_init(|| new).as_ref())
    }

    pub fn layout(&self) -> &Layout {
        &self.codec.device
    }

    /// The bytes of one record on the device.
    pub fn size(&self) -> usize {
        self.layout().size()
    }
}

impl HasCodec for Element {
    fn codec(&self) -> &Codec {
        &self.codec
    }

    fn as_bytes(&self) -> Result<&Self> {
        let make = || {
            let bytes = HostType::bytes(self.size())?;
            let layout = bytes.layout.clone();
            Self::new(bytes, layout)
        };
        self.as_bytes.get_or_init(make).as_deref().map_err(Clone::clone)
    }
}

/// A type may state the byte order that its numbers have on the host.
fn in_gpus_order(part: &Layout) -> Result<Layout> {
    let shape = match part.shape() {
        Shape::Number(number) => Shape::Number(number.with_order(ByteOrder::Little)),
        Shape::Enum(repr, definition) => {
            Shape::Enum(repr.with_order(ByteOrder::Little), definition.clone())
        }
        _ => return Ok(part.clone()),
    };
    Layout::new(shape, part.size(), part.align())
}
