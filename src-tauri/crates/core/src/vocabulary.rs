//! Closed sets of words, each with a public name and a number for storage.

/// An enum whose variants each have a public name and a stored code.
pub trait Word: Copy + 'static {
    const ALL: &'static [Self];

    fn name(self) -> &'static str;

    /// What a workspace stores. A released code never changes its meaning.
    fn code(self) -> u8;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|word| word.name() == name)
    }

    fn coded(code: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|word| word.code() == code)
    }

    fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|word| word.name()).collect()
    }
}

/// Declares a [`Word`] enum from lines of `Variant = code "name"`.
#[macro_export]
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $code:literal $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, ts_rs::TS)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant = $code,)+
        }

        impl $crate::vocabulary::Word for $name {
            const ALL: &'static [Self] = &[$(Self::$variant,)+];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }

            fn code(self) -> u8 {
                self as u8
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::vocabulary::Word::name(*self))
            }
        }
    };
}
