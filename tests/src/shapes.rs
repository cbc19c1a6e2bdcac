//! Enums with data that the host and device tests share.

#![allow(missing_docs)]

use std::num::{NonZeroU16, Wrapping};

use cl_layout::ClStruct;

use crate::zoo::Mode;

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Empty,
    Ball(f32),
    Slab {
        #[cl(vector)]
        size: [f32; 3],
        skin: Option<u16>,
        is_hollow: bool,
    },
}

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[repr(i8)]
pub enum Either<A, B> {
    Left(A) = -3,
    Right(B, Mode),
    Neither = 1 << 5,
}

#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Front,
    Back = 7,
}

/// It has one of each thing that is packed.
#[derive(ClStruct, Clone, Copy, Debug, PartialEq)]
#[cl(rename_all = "camelCase")]
pub struct Thing {
    pub first_byte: u8,
    pub shapes: [Shape; 2],
    pub choice: Either<Shape, i64>,
    pub side: Side,
    pub parent: Option<NonZeroU16>,
    #[cl(into = u32)]
    pub item_count: usize,
    #[cl(try_from = "u32")]
    pub is_lit: bool,
    pub pair: (Wrapping<u8>, Option<Option<bool>>),
}

impl Thing {
    /// A value whose variants and members depend on `n`.
    pub fn new(n: usize) -> Self {
        let shape = |n: usize| match n % 4 {
            0 => Shape::Empty,
            1 => Shape::Ball(n as f32),
            kind => Shape::Slab {
                size: [1.0, 2.0, n as f32],
                skin: (kind == 3).then_some(n as u16),
                is_hollow: kind == 2,
            },
        };
        Self {
            first_byte: n as u8,
            shapes: [shape(n), shape(n + 1)],
            choice: [
                Either::Left(shape(n)),
                Either::Right(-(n as i64), Mode::Fast),
                Either::Neither,
            ][n % 3],
            side: [Side::Front, Side::Back][n % 2],
            parent: NonZeroU16::new(n as u16 % 5),
            item_count: n,
            is_lit: n % 2 == 1,
            pair: (Wrapping(9), [None, Some(None), Some(Some(true))][n % 3]),
        }
    }

    pub fn many(count: usize) -> Vec<Self> {
        (0..count).map(Self::new).collect()
    }

    /// OpenCL C that tests for `Thing::new(n)`, and makes one, by every member's name.
    pub const SOURCE: &str = r"
        #define IS_SHAPE(s, n) ((n) % 4 == 0 ? s.tag == Shape_Empty \
            : (n) % 4 == 1 ? s.tag == Shape_Ball && s.Ball._0 == (n) \
            : s.tag == Shape_Slab && s.Slab.size.y == 2 && s.Slab.size.z == (n) && s.Slab.is_hollow == ((n) % 4 == 2) \
                && s.Slab.skin.is_some == ((n) % 4 == 3) && s.Slab.skin.value == ((n) % 4 == 3 ? (ushort)(n) : 0))
        #define SET_SHAPE(s, n) \
            s.tag = (n) % 4 == 0 ? Shape_Empty : (n) % 4 == 1 ? Shape_Ball : Shape_Slab; \
            if (s.tag == Shape_Ball) s.Ball._0 = (n); \
            if (s.tag == Shape_Slab) { \
                s.Slab.size = (float3)(1, 2, (n)); s.Slab.is_hollow = (n) % 4 == 2; \
                s.Slab.skin.is_some = (n) % 4 == 3; s.Slab.skin.value = (n); \
            }
        #define IS_THING(t, n) (t.firstByte == (uchar)n && IS_SHAPE(t.shapes[0], n) && IS_SHAPE(t.shapes[1], n + 1) \
            && (n % 3 == 0 ? t.choice.tag == Either_Shape_long_Left && IS_SHAPE(t.choice.Left._0, n) \
                : n % 3 == 1 ? t.choice.tag == -2 && t.choice.Right._0 == -n && t.choice.Right._1 == Mode_Fast \
                : t.choice.tag == 32) \
            && t.side == (n % 2 ? 7 : Side_Front) && t.parent.is_some == (n % 5 > 0) && t.parent.value == n % 5 \
            && t.itemCount == n && t.isLit == n % 2 && t.pair._0 == 9 && t.pair._1.is_some == (n % 3 > 0) \
            && t.pair._1.value.is_some == (n % 3 == 2) && t.pair._1.value.value == (n % 3 == 2))

        // What is not in use is left as rubbish.
        void make_thing(global Thing *thing, int n) {
            for (int at = 0; at < sizeof *thing; at++) ((global uchar *)thing)[at] = 0xcd;
            thing->firstByte = n;
            SET_SHAPE(thing->shapes[0], n)
            SET_SHAPE(thing->shapes[1], n + 1)
            thing->choice.tag = n % 3 == 0 ? Either_Shape_long_Left : n % 3 == 1 ? Either_Shape_long_Right : Either_Shape_long_Neither;
            if (n % 3 == 0) { SET_SHAPE(thing->choice.Left._0, n) }
            if (n % 3 == 1) { thing->choice.Right._0 = -n; thing->choice.Right._1 = Mode_Fast; }
            thing->side = n % 2 ? Side_Back : Side_Front;
            thing->parent.is_some = n % 5 > 0;
            thing->parent.value = n % 5;
            thing->itemCount = n;
            thing->isLit = n % 2;
            thing->pair._0 = 9;
            thing->pair._1.is_some = n % 3 > 0;
            if (n % 3 > 0) thing->pair._1.value.is_some = n % 3 == 2;
            if (n % 3 == 2) thing->pair._1.value.value = 1;
        }
    ";
}
