//! The `events` of a launch's arrays. This is in Rust because every launch needs it.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// Those of all `lists` and of `others`, each once.
#[pyfunction]
pub fn events_in<'py>(
    lists: &Bound<'py, PyList>,
    others: Option<Bound<'py, PyAny>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let mut events: Vec<Bound<PyAny>> = Vec::new();
    let mut add = |event: Bound<'py, PyAny>| {
        if !events.iter().any(|known| known.is(&event)) {
            events.push(event);
        }
    };

    for list in lists.iter().chain(others) {
        // A list needs no iterator object.
        match list.cast::<PyList>() {
            Ok(list) => list.iter().for_each(&mut add),
            Err(_) => list.try_iter()?.try_for_each(|event| event.map(&mut add))?,
        }
    }
    Ok(events)
}

/// Puts `event` in the place of those that it has `awaited`, so that no list grows.
#[pyfunction]
pub fn replace_events(
    lists: &Bound<PyList>,
    awaited: &Bound<PyList>,
    event: &Bound<PyAny>,
) -> PyResult<()> {
    replace_awaited(lists, &Vec::from_iter(awaited), event)
}

pub fn replace_awaited(
    lists: &Bound<PyList>,
    awaited: &[Bound<PyAny>],
    event: &Bound<PyAny>,
) -> PyResult<()> {
    for list in lists {
        let list = list.cast_into::<PyList>()?;
        let mut has_event = false;

        for position in (0..list.len()).rev() {
            let earlier = list.get_item(position)?;
            let is_last = position + 1 == list.len();
            // A copy's event is of a subclass. It keeps host memory alive, and blocks when it is dropped.
            let is_complete =
                || earlier.getattr(intern!(list.py(), "command_execution_status"))?.eq(0);
            let is_awaited = earlier.is(event) || awaited.iter().any(|other| other.is(&earlier));
            if is_awaited && (earlier.get_type_ptr() == event.get_type_ptr() || is_complete()?) {
                // A list that gets empty would free its memory, and then need it again.
                if is_last && !has_event {
                    list.set_item(position, event)?;
                    has_event = true;
                } else {
                    list.del_item(position)?;
                }
            }
        }

        if !has_event {
            list.append(event)?;
        }
    }
    Ok(())
}
