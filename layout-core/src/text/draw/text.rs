//! The drawing for a terminal: one line for each member or hole, with its bytes on a common scale.

use anstyle::{AnsiColor, Style};

use super::lines::{Line, advice, headline, lines};
use crate::model::layout::map::Map;
use crate::text::words::printable;

const MAX_CELLS: usize = 48;
const COLOURS: [AnsiColor; 4] =
    [AnsiColor::Blue, AnsiColor::Green, AnsiColor::Magenta, AnsiColor::Cyan];

/// A table of each map's members and holes, with or without a terminal's colours.
pub fn text(maps: &[Map], is_coloured: bool) -> String {
    let style = |style| if is_coloured { style } else { Style::new() };
    maps.iter().map(|map| draw_one(map, &style)).collect::<Vec<_>>().join("\n")
}

fn draw_one(map: &Map, style: &dyn Fn(Style) -> Style) -> String {
    let bold = style(Style::new().bold());
    let width = map.size.to_string().len().max("offset".len());
    let mut text = format!(
        "{bold}{}{bold:#}: {}\n  {:>width$}  {:>width$}\n",
        printable(&map.name),
        headline(map),
        "offset",
        "size"
    );
    for line in lines(map) {
        text += &format!(
            "  {:width$}  {:width$}  {}  {}\n",
            line.offset,
            line.size,
            bar(&line, map.size, style),
            printable(&line.label())
        );
    }
    text.extend(advice(map).map(|advice| format!("  {}\n", printable(&advice))));
    text
}

fn bar(line: &Line, total: usize, style: &dyn Fn(Style) -> Style) -> String {
    let cell_bytes = total.div_ceil(MAX_CELLS);
    let (start, end) = (line.offset / cell_bytes, (line.offset + line.size).div_ceil(cell_bytes));
    let data = line.data().div_ceil(cell_bytes).min(end - start);
    let colour =
        line.member.map_or(Style::new(), |(index, _)| COLOURS[index % COLOURS.len()].on_default());
    let [colour, waste, dim] =
        [colour, AnsiColor::Red.on_default(), Style::new().dimmed()].map(style);
    let [before, used, unused, after] = [
        ("·", start),
        ("█", data),
        ("░", end - start - data),
        ("·", total.div_ceil(cell_bytes) - end),
    ]
    .map(|(cell, count)| cell.repeat(count));
    format!(
        "{dim}{before}{dim:#}{colour}{used}{colour:#}{waste}{unused}{waste:#}{dim}{after}{dim:#}"
    )
}
