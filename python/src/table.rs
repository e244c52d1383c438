//! Tables in and out, through the Arrow PyCapsule interface.

use std::ffi::CStr;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::errors::raise;

const STREAM: &CStr = c"arrow_array_stream";

/// An argument that was read, once, from anything with `__arrow_c_stream__`.
pub struct Frame(pub leakcheck::Table);

impl FromPyObject<'_, '_> for Frame {
    type Error = PyErr;

    fn extract(frame: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Some(export) = frame.getattr_opt("__arrow_c_stream__")? else {
            let name = frame.get_type().name()?;
            let fix = "pass a pandas, polars, pyarrow or DuckDB table, and collect a lazy one first";
            return Err(PyTypeError::new_err(format!("a {name} has no __arrow_c_stream__; {fix}")));
        };
        let capsule = export.call0()?.cast_into::<PyCapsule>()?;
        let address = capsule.pointer_checked(Some(STREAM))?.as_ptr() as usize;
        // SAFETY: a capsule of that name holds a stream, and it is ours alone until `capsule` is dropped.
        let table = frame.py().detach(|| unsafe { leakcheck::Table::from_arrow_stream(address as *mut _) });
        table.map(Self).map_err(|error| raise(frame.py(), &error))
    }
}

#[pyclass(frozen, module = "leakcheck._native")]
pub struct Table(pub leakcheck::Table);

#[pymethods]
impl Table {
    #[new]
    fn new(frame: Frame) -> Self {
        Self(frame.0)
    }

    /// The interface lets a producer pass over the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        PyCapsule::new_with_value(py, self.0.to_arrow_stream(), STREAM)
    }

    fn __len__(&self) -> usize {
        self.0.rows()
    }
}
