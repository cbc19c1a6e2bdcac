//! Finding the host files whose calls set a kernel file's arguments.

use std::cmp::Reverse;

use cl_layout::internal::Interface;

use super::draft::Draft;
use super::drafter::{Drafter, add_new};
use super::hosts::MAX_CANDIDATES;
use super::tree::{file_name, is_source, nearness};
use crate::worker::Tools;

impl Drafter {
    /// Adds each file that has more such calls, if need be with the one that creates their kernels.
    pub(super) fn add_callers(
        &mut self,
        draft: &mut Draft,
        interface: &Interface,
        launchers: &[String],
        tools: &mut Tools,
    ) {
        let (setters, creators) =
            self.likely_callers(&draft.kernel, interface.kernels(), launchers);
        let mut calls_in = |files: &[String]| {
            let hosts = files.iter().filter_map(|file| self.read_host(file, tools).ok());
            interface.calls_in(&Vec::from_iter(hosts.map(|facts| facts.0)))
        };
        let mut most = calls_in(&draft.settings.hosts);
        for setter in setters {
            let with_creator = creators.iter().map(|creator| vec![creator.clone(), setter.clone()]);
            for more in std::iter::once(vec![setter.clone()]).chain(with_creator) {
                let mut files = draft.settings.hosts.clone();
                let count = if add_new(&mut files, &more) { calls_in(&files) } else { 0 };
                if count > most {
                    most = count;
                    draft.settings.hosts = files;
                    break;
                }
            }
        }
    }

    /// The files that set arguments, and those that name the kernels, each with the likeliest first.
    fn likely_callers(
        &self,
        file: &str,
        kernels: &[String],
        launchers: &[String],
    ) -> (Vec<String>, Vec<String>) {
        let tree = &self.tree;
        let mut creators = Vec::new();
        for kernel in kernels {
            add_new(&mut creators, tree.mentions(kernel));
        }
        let creates_kernels = |host: &str| {
            ["CreateKernel", "cl::Kernel("].iter().any(|word| tree.text(host).contains(word))
        };
        // Another file that loads this one has a table of its own.
        let is_for_another = |host: &String| {
            tree.mentions(file_name(file)).contains(host)
                || (creates_kernels(host) && !creators.contains(host))
        };
        let likeliest = |hosts: &[String]| {
            let mut hosts = hosts.to_vec();
            hosts.retain(|host| {
                is_source(host) && (launchers.contains(host) || !is_for_another(host))
            });
            hosts.sort_by_key(|host| {
                (!launchers.contains(host), !creators.contains(host), Reverse(nearness(host, file)))
            });
            hosts.truncate(MAX_CANDIDATES);
            hosts
        };
        (likeliest(tree.setters()), likeliest(&creators))
    }
}
