//! A kernel works on a view in place: one field of every second column, with the rows reversed.

use cl_layout::ndarray::{Array2, s};
use cl_layout::{ClStruct, Device};

#[derive(ClStruct, Clone, Copy)]
struct Cell {
    #[cl(vector)]
    flow: [f32; 3],
    heat: f32,
}

const SOURCE: &str = "
kernel void ramp(global uchar *base, long offset, long row_stride, long column_stride) {
    long row = get_global_id(0), column = get_global_id(1);
    *(global float *)(base + offset + row * row_stride + column * column_stride) = 10 * row + column + 1;
}";

fn main() -> cl_layout::Result<()> {
    let device = Device::open()?;
    let cells = device.array(&Array2::from_elem((2, 4), Cell { flow: [1.0; 3], heat: 0.0 }))?;
    let heat = cells.field::<f32>("heat")?;
    let view = heat.slice(s![..;-1, ..;2])?;

    let kernel = device.program(SOURCE).build()?.kernel("ramp")?.arg(view.strided());
    // SAFETY: the grid is the view's shape.
    unsafe { kernel.launch([view.shape()[0], view.shape()[1]])? };

    let heat = heat.to_ndarray()?;
    println!("{heat}");
    assert_eq!(heat.as_slice(), Some(&[11.0, 0.0, 12.0, 0.0, 1.0, 0.0, 2.0, 0.0][..]));
    Ok(())
}
