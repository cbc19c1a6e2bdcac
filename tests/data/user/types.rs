#[derive(layout::ClStruct)]
pub struct Ray {
    #[cl(vector)]
    pub origin: [f32; 3],
    pub depth: u8,
}
