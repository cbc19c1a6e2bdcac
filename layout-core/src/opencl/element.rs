//! What a buffer's records are: a host type, bound to a layout that was measured.

use std::any::TypeId;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use super::conversion::DeviceConversion;
use crate::error::Result;
use crate::model::layout::Layout;
use crate::model::types::Type;
use crate::rust::HostType;
use crate::transfer::copy::Codec;
use crate::transfer::staging::HasCodec;

pub(super) struct Element {
    pub codec: Codec,
    /// The bytes of one record on a link, with `conversion`.
    pub crossing_size: usize,
    pub conversion: OnceLock<Option<DeviceConversion>>,
    /// How many transfers would have been faster with `conversion`, before it was built.
    pub missed_conversions: AtomicUsize,
    /// For a complex number, the offset and element of `re` and `im`. They are made here so that
    /// taking a view of one cannot fail.
    #[cfg_attr(not(all(feature = "ndarray", feature = "num-complex")), expect(dead_code))]
    pub parts: Vec<(usize, Arc<Element>)>,
    as_bytes: OnceLock<Result<Arc<Element>>>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum ElementKey {
    Rust(TypeId),
    Described(Type),
    /// The host's type, one that states the device's layout, and what the host's bytes are.
    #[cfg(feature = "ndarray")]
    Stated(Type, Type, crate::rust::Backing),
}

impl Element {
    pub fn new(host: HostType, measured: Layout) -> Result<Arc<Self>> {
        let codec = Codec::new(host, measured)?;
        let mut parts = Vec::new();
        if let Some(number) = codec.host.ty.as_complex() {
            for member in codec.host.layout.members() {
                let (offset, measured) = codec.device.find(member.label())?;
                let host =
                    HostType::plain(number.into(), member.layout.clone(), codec.host.backing);
                parts.push((offset, Self::new(host, measured)?));
            }
        }
        Ok(Arc::new(Self {
            crossing_size: codec.crossing_size(),
            codec,
            conversion: OnceLock::new(),
            missed_conversions: AtomicUsize::new(0),
            parts,
            as_bytes: OnceLock::new(),
        }))
    }

    /// Between the host's records and those in a transfer's room: the device's, or their dense form.
    pub fn codec_for_room(&self, is_dense: bool) -> &Codec {
        let conversion = self.conversion.get().and_then(Option::as_ref).filter(|_| is_dense);
        conversion.map_or(&self.codec, |conversion| &conversion.host_codec)
    }

    pub fn layout(&self) -> &Layout {
        &self.codec.device
    }

    /// The bytes of one record on the device.
    pub fn size(&self) -> usize {
        self.layout().size()
    }

    pub fn host_size(&self) -> usize {
        self.codec.host.size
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
