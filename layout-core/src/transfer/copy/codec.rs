//! The two plans between a host type and a device layout, and whether either can be skipped.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::compile::{Trust, compile, verbatim};
use super::merged;
use super::plan::{Plan, Reach};
use crate::error::Result;
use crate::model::layout::Layout;
use crate::model::layout::joined;
use crate::rust::{Backing, HostType};

/// How records travel in one direction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Path {
    /// The bytes go as they are.
    Direct,
    /// A plan rewrites them on the way, for this reason.
    Converted(String),
}

/// How a type travels to a device and back.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    /// To the device.
    pub upload: Path,
    /// From the device.
    pub download: Path,
}

pub(crate) struct Codec {
    pub host: HostType,
    pub device: Layout,
    /// With a packer, these two are between the packed bytes and the device.
    pub up: Arc<Plan>,
    pub down: Arc<Plan>,
}

impl Codec {
    pub fn new(host: HostType, device: Layout) -> Result<Self> {
        let (source, up, down) = match host.backing {
            Backing::Values => (Trust::Trusted, Reach::WholeRecords, Reach::WholeRecords),
            Backing::ValuesWithSkips => {
                (Trust::Trusted, Reach::SourceMembersOnly, Reach::MembersOnly)
            }
            Backing::Bytes | Backing::BytesWithPadding => {
                (Trust::Unchecked, Reach::WholeRecords, Reach::WholeRecords)
            }
            Backing::BytesInUse => (Trust::Unchecked, Reach::WholeRecords, Reach::MembersOnly),
        };
        let mut up = compile(&host.layout, &device, source, up)?;
        let mut down = compile(&device, &host.layout, Trust::Unchecked, down)?;
        // Packing zeroes the padding, and unpacking checks the values.
        if host.packer.is_some() && up.keeps_places() {
            up = verbatim(device.size());
            down = up.clone();
        } else if host.packer.is_some_and(|packer| !packer.contents.has_unions)
            && device.unfolded_members() <= merged::MAX_MEMBERS
            && let Some(plans) = merged::for_all_variants(&up)
        {
            (up, down) = plans;
        }
        Ok(Self { host, device, up, down })
    }

    /// The codec that moves host records unchanged, but for the checks on the way back.
    pub fn unconverted(&self) -> Result<Self> {
        Self::new(self.host.clone(), self.host.layout.clone())
    }

    /// Padding rules this out: the host's may be uninitialised, and the device's must be zero.
    pub fn uploads_directly(&self) -> bool {
        if self.host.backing == Backing::BytesWithPadding {
            return self.up.keeps_places();
        }
        self.up.is_plain_copy() && self.host.packer.is_none()
    }

    /// Anything may land in a Rust value's padding, but a user's bytes get zeros there.
    pub fn downloads_directly(&self) -> bool {
        let places_agree =
            if matches!(self.host.backing, Backing::Values | Backing::BytesWithPadding) {
                self.down.keeps_places()
            } else {
                self.down.is_plain_copy()
            };
        places_agree && !self.down.has_checks() && self.host.packer.is_none()
    }

    pub fn route(&self) -> Route {
        let path = |is_direct: bool, otherwise: &str| {
            if is_direct {
                Path::Direct
            } else {
                Path::Converted(self.difference().unwrap_or_else(|| otherwise.to_owned()))
            }
        };
        let padding = "the layouts agree, but padding must be zeroed";
        let checks = "the layouts agree, but `bool`s and enums must be checked";
        Route {
            upload: path(self.uploads_directly(), padding),
            download: path(
                self.downloads_directly(),
                if self.down.has_checks() { checks } else { padding },
            ),
        }
    }

    fn difference(&self) -> Option<String> {
        if self.host.packer.is_some() {
            return Some(
                "it holds an enum, an `Option` or a field that code has to convert".to_owned(),
            );
        }
        if self.host.backing == Backing::ValuesWithSkips {
            return Some("skipped fields stay on the host".to_owned());
        }
        self.moved_part()
    }

    /// The first thing that the two layouts do not have in the same place, in words.
    fn moved_part(&self) -> Option<String> {
        if self.up.keeps_places() {
            return None;
        }
        let whole = Place {
            path: String::new(),
            offsets: [0, 0],
            layouts: [self.host.layout.clone(), self.device.clone()],
        };
        let mut places = Vec::new();
        whole.list(&mut places, &mut HashSet::new());

        if let Some(moved) = places.iter().find(|place| place.offsets[0] != place.offsets[1]) {
            let Place { path, offsets: [host, device], .. } = moved;
            return Some(format!(
                "`{path}` is at byte {host} on the host and {device} on the device"
            ));
        }
        let mut layouts = places.iter().map(|place| &place.layouts);
        Some(match layouts.find(|[host, device]| host.size() != device.size()) {
            Some([host, device]) => format!(
                "`{host}` is {} bytes on the host and {} on the device",
                host.size(),
                device.size()
            ),
            None => "the byte order differs".to_owned(),
        })
    }
}

/// One part of a type, on the host and on the device.
#[derive(Clone)]
struct Place {
    path: String,
    offsets: [usize; 2],
    layouts: [Layout; 2],
}

impl Place {
    /// This part and those within it, depth first. An inner type is opened at its first use only.
    fn list(self, places: &mut Vec<Self>, opened: &mut HashSet<usize>) {
        places.push(self.clone());
        let [(host, shape), (device, _)] = self.layouts.each_ref().map(Layout::dimensions);
        if !opened.insert(host.identity()) {
            return;
        }

        let element = self.path + &"[0]".repeat(shape.len());
        for (ours, theirs) in host.named_members().into_iter().zip(device.named_members()) {
            let member = Self {
                path: joined(&element, ours.label()),
                offsets: [self.offsets[0] + ours.offset, self.offsets[1] + theirs.offset],
                layouts: [ours.layout, theirs.layout],
            };
            member.list(places, opened);
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Direct => f.write_str("direct"),
            Self::Converted(reason) => write!(f, "converted, because {reason}"),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "upload: {}\ndownload: {}", self.upload, self.download)
    }
}
