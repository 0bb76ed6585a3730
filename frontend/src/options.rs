//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-create-library`
    pub create_library: bool,
    /// `-cl-opt-disable`
    pub disable_optimisation: bool,
    /// `-cl-kernel-arg-info`
    pub kernel_arg_info: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum OptionsError {}

impl Options {
    pub fn parse(_text: &str) -> Result<Self, OptionsError> {
        todo!()
    }
}
