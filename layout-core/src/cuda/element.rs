//! What a transfer's records are: a host type, bound to a layout in CUDA.

use std::sync::{Arc, OnceLock};

use crate::copy::Codec;
use crate::error::Result;
use crate::host::HostType;
use crate::layout::{Layout, Rules};
use crate::staging::HasCodec;
use crate::types::Target;

pub(super) struct Element {
    pub codec: Codec,
    as_bytes: OnceLock<Result<Arc<Element>>>,
}

impl Element {
    pub fn new(host: HostType, device: Layout) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { codec: Codec::new(host, device)?, as_bytes: OnceLock::new() }))
    }

    /// With the layout of our own declaration.
    pub fn by_rules(host: HostType) -> Result<Arc<Self>> {
        let layout = Rules::new(Target::Cuda).layout(&host.ty)?;
        Self::new(host, layout)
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
