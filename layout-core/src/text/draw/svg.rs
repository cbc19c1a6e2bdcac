//! The drawing as a picture, laid out as the terminal's is.

use super::lines::{Line, advice, headline, lines};
use crate::model::layout::map::Map;
use crate::text::words::{escape_xml, printable};

const MARGIN: usize = 20;
const LINE_HEIGHT: usize = 24;
const BAR_WIDTH: usize = 400;
/// A little over the advance of a 13-pixel monospace font.
const CHAR_WIDTH: usize = 8;
const COLOURS: [&str; 4] = ["#3b6fb6", "#2f8f6b", "#7d5bb5", "#2a8fa8"];

const HATCHING: &str = r##"<defs><pattern id="waste" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="6" height="6" fill="#fde4e1"/><rect width="2" height="6" fill="#d9534a"/></pattern></defs>"##;

#[derive(Default)]
struct Canvas {
    body: String,
    width: usize,
    /// The top of the current line.
    y: usize,
}

/// A picture of each map's members and holes.
pub fn svg(maps: &[Map]) -> String {
    let mut canvas = Canvas::default();
    maps.iter().for_each(|map| canvas.map(map));
    let (width, height) = (canvas.width + MARGIN, canvas.y + MARGIN);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"ui-monospace, Menlo, Consolas, monospace\" font-size=\"13\" fill=\"#1f2328\">\n\
         {HATCHING}\n<rect width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"#ffffff\"/>\n{}</svg>\n",
        canvas.body
    )
}

impl Canvas {
    fn map(&mut self, map: &Map) {
        let column = (map.size.to_string().len().max("offset".len()) + 1) * CHAR_WIDTH;
        let bar_x = MARGIN + 2 * column + CHAR_WIDTH;
        let numbers = |canvas: &mut Self, texts: [String; 2]| {
            (1..).zip(texts).for_each(|(index, text)| {
                canvas.text(
                    MARGIN + index * column - CHAR_WIDTH,
                    &text,
                    r##"text-anchor="end" fill="#59636e""##,
                )
            });
        };
        self.y += MARGIN;
        self.text(MARGIN, &format!("{}: {}", map.name, headline(map)), r#"font-weight="bold""#);
        self.y += LINE_HEIGHT;
        numbers(self, ["offset".to_owned(), "size".to_owned()]);
        self.y += LINE_HEIGHT;
        for line in lines(map) {
            numbers(self, [line.offset.to_string(), line.size.to_string()]);
            self.bar(bar_x, &line, map.size);
            self.text(
                bar_x + BAR_WIDTH + 2 * CHAR_WIDTH,
                &line.label(),
                if line.member.is_some() { "" } else { r##"fill="#b5372f""## },
            );
            self.y += LINE_HEIGHT;
        }
        if let Some(advice) = advice(map) {
            self.y += LINE_HEIGHT / 3;
            self.text(MARGIN, &advice, "");
            self.y += LINE_HEIGHT;
        }
    }

    fn bar(&mut self, x: usize, line: &Line, total: usize) {
        let colour = line.member.map_or("none", |(index, _)| COLOURS[index % COLOURS.len()]);
        let scale = BAR_WIDTH as f64 / total as f64;
        for (offset, size, fill) in [
            (0, total, "#f0f2f4"),
            (line.offset, line.size, "url(#waste)"),
            (line.offset, line.data(), colour),
        ] {
            let (left, width) = (x as f64 + offset as f64 * scale, (size as f64 * scale).max(1.0));
            self.body += &format!(
                "<rect x=\"{left:.1}\" y=\"{}\" width=\"{width:.1}\" height=\"18\" fill=\"{fill}\"/>\n",
                self.y + 2
            );
        }
    }

    fn text(&mut self, x: usize, text: &str, attributes: &str) {
        self.width = self.width.max(x + printable(text).chars().count() * CHAR_WIDTH);
        self.body += &format!(
            "<text x=\"{x}\" y=\"{}\" {attributes}>{}</text>\n",
            self.y + 16,
            escape_xml(text)
        );
    }
}
