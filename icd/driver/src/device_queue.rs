//! Queues on the device. Only kernels enqueue to one, and the runtime runs what they enqueue, so here
//! it is just a number and a size.

use std::sync::{Arc, Weak};

use refcl::internal::DeviceQueues;
use refcl::{Capability, Result, ensure};

use crate::{Context, DeviceObject, Queue, QueueProperties};

#[derive(Clone, Copy, Debug)]
pub struct OnDevice {
    /// What kernels know it by.
    pub(crate) number: u64,
    pub bytes: u32,
    /// Whether it was created as the default, which another queue may have become since.
    pub was_default: bool,
}

/// The device queues of one context.
#[derive(Default)]
pub(crate) struct DeviceQueueTable {
    queues: Vec<Weak<Queue>>,
    /// At most one for each device.
    defaults: Vec<Weak<Queue>>,
    last_number: u64,
}

fn of_device<'a>(
    queues: &'a [Weak<Queue>],
    device: &'a DeviceObject,
) -> impl Iterator<Item = Arc<Queue>> + 'a {
    queues.iter().filter_map(Weak::upgrade).filter(move |it| std::ptr::eq(&*it.device, device))
}

impl DeviceQueueTable {
    fn set_default(&mut self, queue: &Arc<Queue>) {
        let is_of_other_device = |it: Arc<Queue>| !Arc::ptr_eq(&it.device, &queue.device);
        self.defaults.retain(|it| it.upgrade().is_some_and(is_of_other_device));
        self.defaults.push(Arc::downgrade(queue));
    }
}

impl Queue {
    /// Asking for a default queue gives the one that the device has, if it has one.
    pub fn on_device(
        context: Arc<Context>,
        device: Arc<DeviceObject>,
        properties: QueueProperties,
        bytes: Option<u64>,
        is_default: bool,
    ) -> Result<Arc<Self>> {
        context.check_has(&device)?;
        ensure!(context.has_device_queues(), InvalidQueueProperties, "there are no device queues");
        let (bytes, most) =
            (bytes.unwrap_or(DeviceQueues::PREFERRED_BYTES.into()), DeviceQueues::MAX_BYTES);
        ensure!(
            bytes <= most.into(),
            InvalidValue,
            "a device queue has at most {most} bytes, not {bytes}"
        );
        let mut table = context.device_queues.lock();
        if let Some(queue) = of_device(&table.defaults, &device).find(|_| is_default) {
            return Ok(queue);
        }
        table.last_number += 1;
        let on_device =
            OnDevice { number: table.last_number, bytes: bytes as u32, was_default: is_default };
        let queue = Self::assemble(context.clone(), device, properties, Some(on_device));
        table.queues.retain(|it| it.strong_count() > 0);
        table.queues.push(Arc::downgrade(&queue));
        if is_default {
            table.set_default(&queue);
        }
        Ok(queue)
    }

    pub fn check_is_on_host(&self) -> Result<()> {
        ensure!(
            self.on_device.is_none(),
            InvalidCommandQueue,
            "only kernels can use a device queue"
        );
        Ok(())
    }

    /// The default queue on its device.
    pub fn device_default(&self) -> Option<Arc<Self>> {
        of_device(&self.context.device_queues.lock().defaults, &self.device).next()
    }

    /// The device queues that a launch in this queue can use.
    pub(crate) fn device_queues(&self) -> DeviceQueues {
        let default = self.device_default().and_then(|it| it.on_device).map_or(0, |it| it.number);
        let table = self.context.device_queues.lock();
        let queues = of_device(&table.queues, &self.device).filter_map(|it| it.on_device);
        DeviceQueues { default, sizes: queues.map(|it| (it.number, it.bytes)).collect() }
    }
}

impl Context {
    pub fn has_device_queues(&self) -> bool {
        self.profile().capabilities.has(Capability::FeatureDeviceEnqueue)
    }

    pub fn set_default_queue(&self, device: &DeviceObject, queue: &Arc<Queue>) -> Result<()> {
        self.check_has(device)?;
        let is_there = std::ptr::eq(&*queue.context, self) && std::ptr::eq(&*queue.device, device);
        ensure!(
            is_there && queue.on_device.is_some(),
            InvalidCommandQueue,
            "the queue is no queue on this device"
        );
        self.device_queues.lock().set_default(queue);
        Ok(())
    }
}
