//! What all queues of a device share.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::conversion::DeviceConversion;
use super::driver::{self, Allocation, BuildFailure, PinnedBytes, Program, Queue};
use super::element::{Element, ElementKey};
use super::helpers::Helpers;
use super::info::DeviceInfo;
use crate::cache::Cache;
use crate::error::Result;
use crate::lock::lock;
use crate::model::layout::Layout;
use crate::model::types::Type;

/// A cache whose entries hold only under the build options that they were made with.
type ByOptions<K, V> = Mutex<HashMap<(Arc<str>, K), V>>;
/// The same for types that are made at run time, of which there is no end.
type BoundedByOptions<K, V> = Mutex<Cache<(Arc<str>, K), V>>;

pub(super) struct Context {
    pub info: DeviceInfo,
    pub driver: Arc<driver::Context>,
    pub measured: BoundedByOptions<Type, Layout>,
    pub elements: ByOptions<ElementKey, Arc<Element>>,
    /// The host layouts that a kernel was found to read as they are.
    pub verified_as_they_are: Mutex<Vec<Layout>>,
    pub run_time_elements: BoundedByOptions<ElementKey, Arc<Element>>,
    /// The build options under which the derived types were measured together.
    pub measured_together: Mutex<HashSet<Arc<str>>>,
    pub helpers: Helpers,
    setup_queue: Mutex<Option<Arc<Queue>>>,
}

impl Context {
    pub fn new(info: DeviceInfo, driver: Arc<driver::Context>) -> Self {
        Self {
            helpers: Helpers::new(&driver, &info),
            info,
            driver,
            measured: Mutex::default(),
            elements: Mutex::default(),
            verified_as_they_are: Mutex::default(),
            run_time_elements: Mutex::default(),
            measured_together: Mutex::default(),
            setup_queue: Mutex::default(),
        }
    }

    pub fn allocate(&self, len: usize) -> Result<Allocation> {
        Allocation::new(&self.driver, len)
    }

    pub fn pin(&self, len: usize) -> Result<PinnedBytes> {
        PinnedBytes::new(&self.setup_queue()?, len)
    }

    pub fn build(&self, source: &str, options: &str) -> Result<Arc<Program>, BuildFailure> {
        Program::build(&self.driver, source, options)
    }

    /// The kernels that convert `element` on the device, if there can be any.
    pub fn conversion<'a>(&self, element: &'a Element) -> Result<Option<&'a DeviceConversion>> {
        if let Some(known) = element.conversion.get() {
            return Ok(known.as_ref());
        }
        let queue = self.setup_queue()?;
        let made =
            DeviceConversion::new(&element.codec, &self.helpers, &queue, self.info.byte_order)?;
        Ok(element.conversion.get_or_init(|| made).as_ref())
    }

    /// For short commands that must not wait behind a user's kernels.
    fn setup_queue(&self) -> Result<Arc<Queue>> {
        let mut queue = lock(&self.setup_queue);
        match &*queue {
            Some(queue) => Ok(queue.clone()),
            None => Ok(queue.insert(Arc::new(Queue::new(&self.driver)?)).clone()),
        }
    }
}
