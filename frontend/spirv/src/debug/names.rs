//! Turns the symbols of C++ back into names.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short symbol can stand for a name of any length, so a name is cut here.
const MAX_NAME_BYTES: usize = 240;

struct Limited(String);

impl fmt::Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME_BYTES {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

/// The name alone, or the symbol if it is not mangled.
pub fn demangled(symbol: &str) -> String {
    let name = spelled(symbol, DemangleOptions::new().no_params().no_return_type());
    // SYCL names a kernel as C++ names the description of a type.
    name.strip_prefix("typeinfo name for ").map_or(name.clone(), Into::into)
}

pub fn demangled_with_parameters(symbol: &str) -> String {
    spelled(symbol, DemangleOptions::new())
}

fn spelled(symbol: &str, options: DemangleOptions) -> String {
    let Some(parsed) = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten() else {
        return symbol.into();
    };
    let mut name = Limited(String::new());
    match parsed.structured_demangle(&mut name, &options) {
        Ok(()) => name.0,
        Err(_) if name.0.is_empty() => symbol.into(),
        Err(_) => name.0 + "...",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_of_each_language_get_their_own_names() {
        assert_eq!(demangled("saxpy"), "saxpy");
        assert_eq!(demangled("_Z5saxpyPi"), "saxpy");
        assert_eq!(demangled("_ZTSZ4mainE6Square"), "main::Square");
        assert_eq!(demangled("_Z"), "_Z");
    }
}
