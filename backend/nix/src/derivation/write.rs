//! Writing the ATerm syntax of `.drv` files, byte for byte as Nix does.

use std::collections::BTreeSet;

use tally_model::nix::StorePath;

use super::Derivation;

/// Output paths come from a hash of the text, which therefore leaves them out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outputs {
    Shown,
    Masked,
}

/// The derivation's text with these inputs, in sorted order, in place of its own.
pub(super) fn write<'a>(
    derivation: &Derivation,
    inputs: impl Iterator<Item = (&'a str, &'a BTreeSet<String>)>,
    outputs: Outputs,
) -> Vec<u8> {
    let masked = outputs == Outputs::Masked;
    let is_output =
        |name| str::from_utf8(name).is_ok_and(|name| derivation.outputs.contains_key(name));
    let mut text = Text(Vec::new());
    text.raw("Derive(").list(&derivation.outputs, |text, (name, output)| {
        let path = output.path.as_ref().filter(|_| !masked).map_or("", StorePath::as_str);
        text.raw("(").string(name).raw(",").string(path).raw(",");
        text.string(&output.hash_algorithm).raw(",").string(&output.hash).raw(")")
    });
    text.raw(",").list(inputs, |text, (input, wanted)| {
        text.raw("(").string(input).raw(",").list(wanted, Text::string).raw(")")
    });
    text.raw(",").list(derivation.sources.iter().map(StorePath::as_str), Text::string);
    text.raw(",").string(&derivation.system).raw(",").string(&derivation.builder);
    text.raw(",").list(&derivation.arguments, Text::string);
    text.raw(",").list(&derivation.environment, |text, (name, value)| {
        let value = if masked && is_output(name) { &[] } else { value.as_slice() };
        text.raw("(").string(name).raw(",").string(value).raw(")")
    });
    text.raw(")");
    text.0
}

struct Text(Vec<u8>);

impl Text {
    fn raw(&mut self, syntax: &str) -> &mut Self {
        self.0.extend_from_slice(syntax.as_bytes());
        self
    }

    fn string(&mut self, string: impl AsRef<[u8]>) -> &mut Self {
        self.raw("\"");
        for &byte in string.as_ref() {
            match byte {
                b'"' | b'\\' => self.0.extend([b'\\', byte]),
                b'\n' => self.0.extend(b"\\n"),
                b'\r' => self.0.extend(b"\\r"),
                b'\t' => self.0.extend(b"\\t"),
                _ => self.0.push(byte),
            }
        }
        self.raw("\"")
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.raw("[");
        for (index, item) in items.into_iter().enumerate() {
            write(self.raw(if index == 0 { "" } else { "," }), item);
        }
        self.raw("]")
    }
}
