//! What is known of a matrix or vector without reading its values.

use h5la::vectors::UntypedVec;
use h5la::{Filter, Info, Kind, Order, Orientation};

use crate::text;

pub struct Facts {
    pub path: String,
    pub format: String,
    /// `dense`, `csr`, `csc`, `coo` or `vector`.
    pub kind: &'static str,
    pub order: Option<Order>,
    pub shape: Vec<usize>,
    pub element: String,
    pub nnz: Option<usize>,
    pub filters: Vec<String>,
    pub stored_bytes: u64,
}

fn filter_names(filters: &[Filter]) -> Vec<String> {
    filters.iter().map(Filter::to_string).collect()
}

impl Facts {
    pub fn of_matrix(path: &str, info: &Info) -> Self {
        let (kind, order, nnz) = match info.kind {
            Kind::Dense(order) => ("dense", Some(order), None),
            Kind::Sparse { orientation: Some(Orientation::Rows), nnz } => ("csr", None, Some(nnz)),
            Kind::Sparse { orientation: Some(Orientation::Columns), nnz } => {
                ("csc", None, Some(nnz))
            }
            Kind::Sparse { orientation: None, nnz } => ("coo", None, Some(nnz)),
        };
        Self {
            path: path.to_owned(),
            format: info.format.to_string(),
            kind,
            order,
            shape: info.shape.clone(),
            element: info.element.to_string(),
            nnz,
            filters: filter_names(&info.filters),
            stored_bytes: info.stored_bytes,
        }
    }

    pub fn of_vector(path: &str, vector: &UntypedVec) -> Self {
        Self {
            path: path.to_owned(),
            format: "H5Vec".to_owned(),
            kind: "vector",
            order: None,
            shape: vec![vector.len()],
            element: vector.layout().to_string(),
            nnz: None,
            filters: filter_names(&vector.filters()),
            stored_bytes: vector.stored_bytes(),
        }
    }

    /// The share of a sparse matrix's places that are stored, if it has any places.
    pub fn density(&self) -> Option<f64> {
        let places: f64 = self.shape.iter().map(|&len| len as f64).product();
        self.nnz.filter(|_| places > 0.0).map(|nnz| nnz as f64 / places)
    }

    pub fn compression(&self) -> String {
        if self.filters.is_empty() { "none".to_owned() } else { self.filters.join("+") }
    }

    pub fn size(&self) -> String {
        indicatif::DecimalBytes(self.stored_bytes).to_string()
    }

    /// All of it in one line.
    pub fn headline(&self) -> String {
        let Self { path, format, kind, element, .. } = self;
        let filters = if self.filters.is_empty() {
            String::new()
        } else {
            format!(" with {}", self.compression())
        };
        let (shape, size) = (text::shape(&self.shape), self.size());
        text::printable(format_args!(
            "{path}: {format} {kind}, {shape} of {element}, {size}{filters}"
        ))
    }
}
