//! `.npy` files to and from device arrays, a slab at a time.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::Arc;

use super::DeviceArray;
use crate::error::{Error, Result, error};
use crate::model::types::Type;
use crate::model::view::{Order, View};
use crate::opencl::buffer::Records;
use crate::opencl::element::Element;
use crate::opencl::handle::Device;
use crate::opencl::storage::Storage;
use crate::opencl::transfer::{HostSource, HostTarget};
use crate::replace::replace_file;
use crate::rust::{ClStruct, HostType};
use crate::text::describe::npy::NpyHeader;
use crate::text::emit::dense_descr;
use crate::transfer::copy::reserve;

impl Device {
    /// Loads a `.npy` file in either order. Its fields are matched to `T`'s by name, whatever their
    /// offsets and byte order; their types must be the same. If `T` is an array or a vector, it
    /// takes the file's last axes.
    pub fn load_npy<T: ClStruct>(&self, path: impl AsRef<Path>) -> Result<DeviceArray<T>> {
        let element = self.element::<T>()?;
        load(self, path.as_ref(), "the file's record", |_| Ok(element))
    }

    /// Loads a `.npy` file whose dtype is known only at run time, and calls that type `name`.
    pub fn load_npy_records(
        &self,
        path: impl AsRef<Path>,
        name: &str,
    ) -> Result<DeviceArray<Records>> {
        load(self, path.as_ref(), name, |ty| self.described_element(ty))
    }
}

fn load<T>(
    device: &Device,
    path: &Path,
    name: &str,
    element: impl FnOnce(&Type) -> Result<Arc<Element>>,
) -> Result<DeviceArray<T>> {
    let io_error = |cause: std::io::Error| error!(Io, "{cause}").caused_by(cause);
    let load = || {
        let mut file = File::open(path).map_err(io_error)?;
        let mut header = NpyHeader::read(&mut file)?;
        let item = header.item_type(name)?;
        let element = element(&item)?;
        let own_axes = if item.dimensions().1.is_empty() { own_axes(&element) } else { Vec::new() };
        if !own_axes.is_empty()
            && (!header.shape.ends_with(&own_axes) || header.order == Order::ColumnMajor)
        {
            return Err(error!(
                Shape,
                "`{}` needs a file in C order whose shape ends in {own_axes:?}",
                element.layout()
            )
            .help("load it as single numbers"));
        }
        header.shape.truncate(header.shape.len() - own_axes.len());
        let reader = Element::new(
            HostType::described(&Type::array(item, &own_axes)?)?,
            element.layout().clone(),
        )?;

        let view = View::compact(&header.shape, header.order)?;
        let stored = file
            .metadata()
            .and_then(|metadata| Ok(metadata.len().saturating_sub(file.stream_position()?)))
            .map_err(io_error)?;
        let needed = view.len() as u128 * reader.codec.host.layout.size() as u128;
        if needed > stored.into() {
            return Err(error!(Description, "the data is cut short: {stored} of {needed} bytes")
                .help("save the file again"));
        }
        let array = DeviceArray {
            descr: Some(header.descr.into()),
            ..DeviceArray::new(Storage::allocate(device, element, view.len())?, view)
        };
        array.for_each_file_slab(header.order, &reader, |slab, bytes, first| {
            file.read_exact(bytes).map_err(io_error)?;
            slab.send_rows(HostSource::bytes(&reader, bytes)?, first)
        })?;
        Ok(array)
    };
    load().map_err(|error: Error| error.within(path.display()))
}

/// The dimensions of an element that is itself an array or a vector.
fn own_axes(element: &Element) -> Vec<usize> {
    let (innermost, mut shape) = element.layout().dimensions();
    shape.extend(innermost.number().map(|number| number.lanes()).filter(|lanes| *lanes > 1));
    shape
}

impl<T> DeviceArray<T> {
    /// Saves the items, so that numpy reads equal values. A Fortran array stays one, and items
    /// that came from a file keep its dtype; others get a dtype without padding. If this fails, a
    /// file that was there is left whole. A link, pipe or device is written through.
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let io_error = |cause: std::io::Error| Error::io(path, cause);
        let descr = match &self.descr {
            Some(descr) => descr.to_string(),
            None => dense_descr(self.layout())?.0,
        };
        let mut header = NpyHeader { descr, order: Order::RowMajor, shape: self.shape().to_vec() };
        let item = header.item_type("Record")?;
        let own_axes =
            if item.dimensions().1.is_empty() { own_axes(&self.element) } else { Vec::new() };
        if own_axes.is_empty()
            && !self.view.compacted().is_contiguous(Order::RowMajor)
            && self.view.compacted().is_contiguous(Order::ColumnMajor)
        {
            header.order = Order::ColumnMajor;
        }
        header.shape.extend(&own_axes);
        let writer = Element::new(
            HostType::described(&Type::array(item, &own_axes)?)?,
            self.layout().clone(),
        )?;

        replace_file(path, io_error, |file| {
            file.write_all(&header.to_bytes()).map_err(io_error)?;
            self.reading(|operation| {
                self.for_each_file_slab(header.order, &writer, |slab, bytes, first| {
                    slab.fetch_rows(operation, HostTarget::bytes(&writer, bytes)?, first)?;
                    file.write_all(bytes).map_err(io_error)
                })
            })
        })
    }

    /// Calls `visit` with each slab in the file's order, room for its records as `element` has
    /// them on the host, and the number of items before it.
    fn for_each_file_slab(
        &self,
        order: Order,
        element: &Element,
        mut visit: impl FnMut(&Self, &mut [u8], usize) -> Result<()>,
    ) -> Result<()> {
        let rows = if order == Order::ColumnMajor { self.t() } else { self.clone() };
        let size = element.codec.host.layout.size();
        let max_len = (self.device().staging.slab_bytes() / size).max(1).min(self.len());
        let (mut bytes, mut done) = (reserve(max_len * size)?, 0);
        bytes.resize(max_len * size, 0);
        for selects in rows.view.slabs(max_len) {
            let slab = rows.viewed(rows.view.slice(&selects)?);
            visit(&slab, &mut bytes[..slab.len() * size], done)?;
            done += slab.len();
        }
        Ok(())
    }
}
