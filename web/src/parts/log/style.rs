//! How a terminal draws text, as "select graphic rendition" escapes set it.

use anstyle_parse::Params;

/// Colours are one of the 16 that the stylesheet has. What could hide text is not kept.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Style {
    foreground: Option<u16>,
    background: Option<u16>,
    bold: bool,
    dim: bool,
    italic: bool,
    underline: bool,
}

impl Style {
    pub(super) fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn classes(&self) -> String {
        let colours = [("fg", self.foreground), ("bg", self.background)];
        let colours = colours.map(|(layer, colour)| colour.map(|it| format!("{layer}{it}")));
        let effects = [
            ("bold", self.bold),
            ("dim", self.dim),
            ("italic", self.italic),
            ("underline", self.underline),
        ];
        let effects = effects.map(|(name, is_on)| is_on.then(|| name.into()));
        colours.into_iter().chain(effects).flatten().collect::<Vec<_>>().join(" ")
    }

    pub(super) fn apply(&mut self, params: &Params) {
        let mut params = params.iter();
        while let Some(&[code, ref rest @ ..]) = params.next() {
            // A colour's arguments follow after colons, or as parameters of their own.
            let mut colour = || match *rest {
                [] => extended(params.by_ref().flatten().copied()),
                [2, _colour_space, red, green, blue, ..] => Some(nearest([red, green, blue])),
                _ => extended(rest.iter().copied()),
            };
            match code {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.dim = true,
                22 => (self.bold, self.dim) = (false, false),
                3 | 23 => self.italic = code == 3,
                4 | 24 => self.underline = code == 4 && rest != [0],
                30..=37 => self.foreground = Some(code - 30),
                90..=97 => self.foreground = Some(code - 90 + 8),
                38 => self.foreground = colour(),
                39 => self.foreground = None,
                40..=47 => self.background = Some(code - 40),
                100..=107 => self.background = Some(code - 100 + 8),
                48 => self.background = colour(),
                49 => self.background = None,
                // The colour of an underline, whose arguments must not pass for codes.
                58 => _ = colour(),
                _ => {}
            }
        }
    }
}

/// A colour from the palette of 256, or by its red, green and blue.
fn extended(mut arguments: impl Iterator<Item = u16>) -> Option<u16> {
    match (arguments.next()?, arguments.next()?) {
        (5, basic @ 0..16) => Some(basic),
        (5, cube @ 16..232) => Some(nearest([36, 6, 1].map(|step| (cube - 16) / step % 6 * 51))),
        (5, grey @ 232..256) => Some(nearest([(grey - 232) * 10 + 8; 3])),
        (2, red) => Some(nearest([red, arguments.next()?, arguments.next()?])),
        _ => None,
    }
}

/// The basic colour of that hue. Its bits say whether it has red, green and blue.
fn nearest(channels: [u16; 3]) -> u16 {
    const GREY: u16 = 8;
    let brightest = channels.into_iter().max().unwrap_or(0);
    let [red, green, blue] = channels.map(|channel| u16::from(channel >= brightest / 3 * 2));
    match red | green << 1 | blue << 2 {
        7 if brightest < 160 => GREY,
        hue => hue,
    }
}
