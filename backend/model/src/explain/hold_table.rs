//! The macro that makes [`Hold`](super::Hold) and [`HoldKind`](super::HoldKind) from one table.

/// Each row is a variant of `Hold` with its fields, followed by:
///
/// - its word in JSON;
/// - its distance from a start: a job counts under the least that it meets on any worker;
/// - its `Persistence`;
/// - `label`: what it means where it is the nearest that some jobs come to a start;
/// - `one`: the phrase that follows a worker's name;
/// - `many`: the phrase that follows a count of workers, if that differs;
/// - `by`: what workers must have in common to be counted together, which is all that `many` shows.
macro_rules! holds {
    ($(
        $(#[$doc:meta])*
        $kind:ident $({ $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })?
            = $word:literal, $distance:literal, $persistence:ident,
        label: $label:literal, one: $one:expr $(, many: $many:expr)? $(, by: $by:expr)?;
    )*) => {
        /// Why a ready job is not running on a worker: a filter, a veto or a negative total.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Hold {
            $($(#[$doc])* $kind $({ $($(#[$attribute])* $field: $type),* })?,)*
        }

        crate::words! {
            /// A kind of hold. A job counts under the kind that is nearest to a start, of those that
            /// it meets on any worker.
            HoldKind {
                $(#[doc = $label] $kind = $word,)*
                /// There is no worker
                NoWorker = "no_worker",
            }
        }

        impl HoldKind {
            fn row(self) -> (u16, Persistence, &'static str) {
                match self {
                    $(Self::$kind => ($distance, Persistence::$persistence, $label),)*
                    Self::NoWorker => (u16::MAX, Persistence::Permanent, "There is no worker"),
                }
            }
        }

        #[allow(unused_variables, reason = "a phrase need not show every field")]
        impl Hold {
            /// The hold without its figures, to count and filter by.
            pub fn kind(&self) -> HoldKind {
                match self {
                    $(Self::$kind { .. } => HoldKind::$kind,)*
                }
            }

            fn sentence(&self) -> String {
                match self {
                    $(Self::$kind { $($($field),*)? } => ToString::to_string(&$one),)*
                }
            }

            /// What is said of several workers whose holds are [like](Self::is_like) this one.
            pub fn plural(&self) -> String {
                match self {
                    $(Self::$kind { $($($field),*)? } => { $(return ToString::to_string(&$many);)? })*
                }
                self.sentence()
            }

            /// Whether workers with these two holds are counted together.
            pub fn is_like<'a>(&'a self, other: &'a Self) -> bool {
                match self.kind() {
                    $(HoldKind::$kind => {
                        let key = |hold: &'a Self| match hold {
                            Self::$kind { $($($field),*)? } => Some(($($by,)?)),
                            _ => None,
                        };
                        key(self) == key(other)
                    })*
                    HoldKind::NoWorker => false,
                }
            }
        }
    };
}

pub(super) use holds;
