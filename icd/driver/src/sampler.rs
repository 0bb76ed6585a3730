//! A sampler that the host made.

use std::sync::Arc;

use refcl::{Result, Sampler};

use crate::{Attachment, Context};

pub struct SamplerObject {
    pub context: Arc<Context>,
    pub sampler: Sampler,
    pub(crate) attachment: Attachment,
}

impl SamplerObject {
    pub fn new(context: Arc<Context>, sampler: Sampler) -> Result<Arc<Self>> {
        context.check_has_images()?;
        Ok(Arc::new(Self { context, sampler, attachment: Attachment::new() }))
    }
}
