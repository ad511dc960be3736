//! Colour, width, and the look of the errors that end a run.

use std::env;
use std::fmt;
use std::io::IsTerminal;

use clap::ValueEnum;
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, ReportHandler, ThemeCharacters, ThemeStyles};

use crate::base::text::printable;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Color {
    #[default]
    Auto,
    Always,
    Never,
}

impl Color {
    pub fn is_on(self, terminal: bool) -> bool {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let forces = |name| variable(name).is_some_and(|value| value != "0");
        match self {
            Self::Always => true,
            Self::Never => false,
            Self::Auto if variable("NO_COLOR").is_some() => false,
            Self::Auto if forces("CLICOLOR_FORCE") || forces("FORCE_COLOR") => true,
            Self::Auto => {
                terminal && variable("TERM").as_deref() != Some("dumb") && variable("CLICOLOR").as_deref() != Some("0")
            }
        }
    }
}

/// Where prose wraps at a terminal: `COLUMNS`, else the window's width. In a file or a log it does not wrap.
pub fn width(terminal: bool) -> Option<usize> {
    const USUAL: usize = 100;
    let columns = || env::var("COLUMNS").ok()?.parse().ok();
    terminal.then(|| columns().or_else(window_width).filter(|width| *width > 0).unwrap_or(USUAL).clamp(40, 140))
}

/// Asks the controlling terminal, since under Helm none of our own streams is one.
fn window_width() -> Option<usize> {
    let terminal = std::fs::File::open("/dev/tty").ok()?;
    rustix::termios::tcgetwinsize(terminal).ok().map(|size| size.ws_col.into())
}

/// miette's renderer with its wrapping off, which would break a command or a URL in two.
pub fn renderer(color: bool) -> GraphicalReportHandler {
    let styles = if color { ThemeStyles::ansi() } else { ThemeStyles::none() };
    let characters = ThemeCharacters::unicode();
    GraphicalReportHandler::new_themed(GraphicalTheme { characters, styles }).with_wrap_lines(false).with_links(false)
}

/// Makes every `miette::Report` of this process print like the findings do. Call it before the first one is made.
pub fn install_error_hook() {
    // It fails only if a hook is there already, which then serves as well.
    let _ = miette::set_hook(Box::new(|_| Box::new(ErrorHandler)));
}

struct ErrorHandler;

impl ReportHandler for ErrorHandler {
    /// Draws without colour and adds it afterwards, so that every escape sequence in the drawing is known to be foreign.
    fn debug(&self, error: &dyn Diagnostic, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut drawing = String::new();
        renderer(false).render_report(&mut drawing, error)?;
        let palette = Palette { on: color_argument().is_on(std::io::stderr().is_terminal()) };
        let lines = drawing.trim_end().lines().map(|line| {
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

/// `--color`, read from the command line, since the hook is set before the arguments are parsed.
fn color_argument() -> Color {
    let arguments: Vec<_> = env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let words = arguments.iter().flat_map(|argument| argument.splitn(2, '='));
    let value = words.skip_while(|word| *word != "--color").nth(1);
    value.and_then(|value| Color::from_str(value, false).ok()).unwrap_or_default()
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
