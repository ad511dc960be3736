//! Colour, width, and the look of the errors that end a run.

use std::fmt;
use std::os::fd::AsFd;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, ReportHandler, ThemeCharacters, ThemeStyles};

use super::ReportStyle;
use crate::base::text::printable;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Color {
    #[default]
    Auto,
    Always,
    Never,
}

impl Color {
    /// Applies this choice to every stream, errors included.
    pub fn install(self) {
        match self {
            Self::Auto => ColorChoice::Auto,
            Self::Always => ColorChoice::Always,
            Self::Never => ColorChoice::Never,
        }
        .write_global();
    }
}

/// Stdout, stderr or a file, any of which may be a terminal.
pub trait OutputStream: RawStream + AsFd {}

impl<T: RawStream + AsFd> OutputStream for T {}

impl ReportStyle {
    /// The colour and the width that suit a stream. In a file or a log, prose does not wrap.
    pub fn on(stream: &impl OutputStream) -> Self {
        let width = terminal_size::terminal_size_of(stream).map(|(width, _)| usize::from(width.0).clamp(40, 140));
        Self { color: AutoStream::choice(stream) != ColorChoice::Never, width, ..Self::default() }
    }
}

/// Draws with miette's wrapping off, which would break a command or a URL in two.
pub fn drawing(diagnostic: &dyn Diagnostic, color: bool) -> String {
    let styles = if color { ThemeStyles::ansi() } else { ThemeStyles::none() };
    let renderer =
        GraphicalReportHandler::new_themed(GraphicalTheme { characters: ThemeCharacters::unicode(), styles });
    let mut drawing = String::new();
    // Writing to a string cannot fail.
    let _ = renderer.with_wrap_lines(false).with_links(false).render_report(&mut drawing, diagnostic);
    drawing
}

/// Makes every `miette::Report` of this process print like the findings do. Call it before the first one is made.
pub fn install_error_hook() {
    // Setting the hook fails only if one is installed already.
    let _ = miette::set_hook(Box::new(|_| Box::new(ErrorHandler)));
}

struct ErrorHandler;

impl ReportHandler for ErrorHandler {
    /// Draws without colour and adds it afterwards, so that every escape sequence in the drawing is known to be foreign.
    fn debug(&self, error: &dyn Diagnostic, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let drawing = drawing(error, false);
        let palette = Palette { on: ReportStyle::on(&std::io::stderr()).color };
        // miette heads each related error with this line.
        let lines = drawing.trim_end().lines().filter(|line| line.trim_end() != "Error:").map(|line| {
            let line = printable(line);
            match (line.strip_prefix("  × "), line.strip_prefix("  help: ")) {
                (Some(message), _) => format!("{} {message}", palette.paint(Ink::Red, "error:")),
                (_, Some(help)) => format!("  {} {help}", palette.paint(Ink::Cyan, "help:")),
                _ => line.into_owned(),
            }
        });
        formatter.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}

/// The value is the colour's number in an ANSI sequence.
#[derive(Clone, Copy, Debug)]
pub enum Ink {
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
    Plain = 39,
}

#[derive(Clone, Copy, Debug)]
pub struct Palette {
    pub on: bool,
}

impl Palette {
    pub fn paint(self, ink: Ink, text: &str) -> String {
        if self.on { format!("\x1b[1;{}m{text}\x1b[0m", ink as u8) } else { text.to_owned() }
    }
}

/// Breaks prose into lines of at most `width` characters, but never inside a word or a `command in backticks`.
pub fn wrap(text: &str, width: Option<usize>) -> Vec<&str> {
    let Some(width) = width else { return vec![text] };
    let mut quoted = false;
    let ends_word = |character| {
        quoted ^= character == '`';
        character == ' ' && !quoted
    };
    let mut lines = Vec::new();
    let (mut start, mut end, mut used) = (0, 0, 0);
    for word in text.split_inclusive(ends_word) {
        if used > 0 && used + word.trim_end().chars().count() > width {
            lines.push(text[start..end].trim_end());
            (start, used) = (end, 0);
        }
        end += word.len();
        used += word.chars().count();
    }
    lines.push(&text[start..]);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_a_command_whole() {
        let lines = wrap("then run `helm dependency build web` and try it again", Some(12));
        assert_eq!(lines, ["then run", "`helm dependency build web`", "and try it", "again"]);
    }
}
