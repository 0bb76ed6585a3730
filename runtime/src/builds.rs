//! Builds the programs that launch descriptions name, and keeps them for the next descriptions: a
//! capture launches a few programs many times over, and a lesson's launches share their source.

use std::path::PathBuf;

use refcl_ir::TranslationUnit;
use refcl_launch::{Description, Launch, Mistake};

use crate::{Device, Profile, Program, Result, Settings, Status};

pub const MAX_KEPT_PROGRAMS: usize = 32;

/// All that a build depends on.
type Recipe = (Vec<TranslationUnit>, PathBuf, Settings);

pub struct Builds {
    new_device: fn(Settings) -> Device,
    kept: Vec<(Recipe, Result<Program>)>,
}

pub struct Built {
    pub program: Program,
    /// False if an earlier description got it too.
    pub is_new: bool,
}

impl Builds {
    pub fn new(new_device: fn(Settings) -> Device) -> Self {
        Self { new_device, kept: Vec::new() }
    }

    /// The description's `device` and `seed` apply where `settings` leave the default. An error is
    /// [`Status::InvalidDevice`] if there is no such device, and else has the build log as its message.
    pub fn build(&mut self, description: &Description, settings: &Settings) -> Result<Built> {
        let (units, folder) = (&description.units, description.folder());
        let recipe = (units.clone(), folder.into(), settings_for(description, settings)?);
        if let Some((_, known)) = self.kept.iter().find(|(known, _)| *known == recipe) {
            return known.clone().map(|program| Built { program, is_new: false });
        }
        let built = Program::from_units(&(self.new_device)(recipe.2.clone()), units, folder);
        if self.kept.len() >= MAX_KEPT_PROGRAMS {
            self.kept.clear();
        }
        if !built.as_ref().is_ok_and(Program::has_state) {
            self.kept.push((recipe, built.clone()));
        }
        built.map(|program| Built { program, is_new: true })
    }
}

impl Built {
    /// Fits the description that it was built for to its kernel.
    pub fn bind(&self, description: &Description) -> Result<Launch, Mistake> {
        let max_size = self.program.device().profile().max_allocation_bytes;
        description.bind(self.program.module(), refcl_interp::saturating_usize(max_size))
    }
}

fn settings_for(description: &Description, given: &Settings) -> Result<Settings> {
    let mut settings = Settings { seed: given.seed.or(description.seed), ..given.clone() };
    if let Some(name) = description.device.as_ref().filter(|_| given.profile == Profile::default())
    {
        let refused = |cause| Status::InvalidDevice.because(format!("device '{name}': {cause}"));
        settings.profile = Profile::named(name).map_err(refused)?;
    }
    Ok(settings)
}
