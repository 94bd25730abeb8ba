//! Declaring a setting once. The field, its default, its key in the file, its variable and its row
//! in the manual all come from that declaration.

use std::fmt::Debug;
use std::iter;

use tally_model::text::closest;

use super::values::{Show, Value};

type Setter<T> = Box<dyn Fn(&mut T, Value) -> Result<(), String> + Send + Sync>;
type Printer<T> = Box<dyn Fn(&T) -> String + Send + Sync>;

/// A key that sets part of a `T`.
pub(crate) struct Key<T> {
    /// The name with its section, such as `scheduler.lease`.
    pub(super) name: &'static str,
    pub(super) about: About,
    pub(super) set: Setter<T>,
    /// Prints the value in a form that `set` takes. Only keys for `tally config set` have this.
    pub(super) show: Option<Printer<T>>,
    /// Prints the value in order to compare it. This may leave secrets out.
    pub(super) state: Printer<T>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct About {
    pub(super) meaning: &'static str,
    /// The default, as it would be written in the file.
    pub(super) default: Option<&'static str>,
    /// What the manual says of a default that cannot be written as a value.
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes the manual"))]
    pub(super) otherwise: &'static str,
    pub(super) is_list: bool,
    pub(super) is_required: bool,
    pub(super) is_secret: bool,
    pub(super) is_file_only: bool,
}

/// A key whose value is what `read` makes of its text.
pub(super) fn key<T: Debug + 'static>(
    name: &'static str,
    read: fn(Value) -> Result<T, String>,
) -> Key<T> {
    Key {
        name,
        about: About { is_secret: name.ends_with("_file"), ..About::default() },
        set: Box::new(move |field, value| read(value).map(|value| *field = value)),
        show: None,
        state: Box::new(|field| format!("{field:?}")),
    }
}

impl<T: 'static> Key<T> {
    pub(super) fn default(self, value: &'static str) -> Self {
        Self { about: About { default: Some(value), ..self.about }, ..self }
    }

    pub(super) fn otherwise(self, otherwise: &'static str) -> Self {
        Self { about: About { otherwise, ..self.about }, ..self }
    }

    /// Describes the key, for when the comment on its field does not.
    pub(super) fn means(self, meaning: &'static str) -> Self {
        Self { about: About { meaning, ..self.about }, ..self }
    }

    pub(super) fn list(self) -> Self {
        Self { about: About { is_list: true, ..self.about }, ..self }
    }

    pub(super) fn required(self) -> Self {
        Self { about: About { is_required: true, ..self.about }, ..self }
    }

    pub(super) fn secret(self) -> Self {
        Self { about: About { is_secret: true, ..self.about }, ..self }
    }

    /// No variable sets it, so that the file alone shows which programs have a say in scheduling.
    pub(super) fn file_only(self) -> Self {
        Self { about: About { is_file_only: true, ..self.about }, ..self }
    }

    /// Lets `tally config set` change it. This is never for a program, a file or an address.
    pub(super) fn settable(self) -> Self
    where
        T: Show,
    {
        Self { show: Some(Box::new(T::show)), ..self }
    }

    /// The same key for a struct that has the `T` as a field, with `comment` on that field.
    pub(super) fn within<S: 'static>(
        self,
        comment: &'static str,
        field: fn(&S) -> &T,
        field_mut: fn(&mut S) -> &mut T,
    ) -> Key<S> {
        let Self { name, about, set, show, state } = self;
        let of_field = |print: Printer<T>| -> Printer<S> { Box::new(move |it| print(field(it))) };
        let meaning = if about.meaning.is_empty() { comment.trim() } else { about.meaning };
        Key {
            name,
            about: About { meaning, ..about },
            set: Box::new(move |it, value| set(field_mut(it), value)),
            show: show.map(of_field),
            state: of_field(state),
        }
    }

    /// Sets it from a text that names no file.
    pub(super) fn set_text(&self, settings: &mut T, text: &str) -> Result<(), String> {
        (self.set)(settings, Value::plain(&[text.into()]))
    }
}

/// Lets a field declare either one key or several.
impl<T> IntoIterator for Key<T> {
    type Item = Self;
    type IntoIter = iter::Once<Self>;

    fn into_iter(self) -> Self::IntoIter {
        iter::once(self)
    }
}

/// The key that an unknown name most likely means, even if that is in another section.
pub(super) fn closest_key<T>(keys: &[Key<T>], unknown: &str) -> Option<&'static str> {
    let names = || keys.iter().map(|key| key.name);
    let near = closest(last_part(unknown), names().map(last_part));
    names().find(|name| Some(last_part(name)) == near).or_else(|| closest(unknown, names()))
}

pub(super) fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Declares a struct of settings, its `Default` and its `keys()`.
///
/// A field is `name: Type => keys`, and its comment is its row in the manual. It starts at its
/// type's default, or at an expression after `=`, before the defaults of its keys are applied.
macro_rules! settings {
    ($(#[$attribute:meta])* pub struct $name:ident {
        $($(#[doc = $doc:literal])* $vis:vis $field:ident: $type:ty $(= $start:expr)? $(=> $keys:expr)?,)*
    }) => {
        $(#[$attribute])*
        pub struct $name {
            $($(#[doc = $doc])* $vis $field: $type,)*
        }

        impl $name {
            pub(in crate::config) fn keys() -> Vec<$crate::config::key::Key<Self>> {
                let mut all = Vec::new();
                $(
                    let _comment = concat!($($doc),*);
                    $(all.extend($keys.into_iter().map(|key| {
                        key.within::<Self>(_comment, |it| &it.$field, |it| &mut it.$field)
                    }));)?
                )*
                all
            }
        }

        impl Default for $name {
            fn default() -> Self {
                let mut settings = Self { $($field: settings!(@start $($start)?),)* };
                for key in Self::keys() {
                    if let Some(default) = key.about.default {
                        key.set_text(&mut settings, default).expect("a default is a valid value");
                    }
                }
                settings
            }
        }
    };
    (@start $start:expr) => { $start };
    (@start) => { Default::default() };
}

/// Declares keys for the fields of a struct that is defined elsewhere.
macro_rules! keys {
    ($type:ty { $($(#[doc = $doc:literal])* $($field:ident).+ => $key:expr,)* }) => {
        [$($key.within::<$type>(concat!($($doc),*), |it| &it.$($field).+, |it| &mut it.$($field).+)),*]
    };
}

pub(super) use {keys, settings};
