//! Passes the linked libhdf5's version, and whether it is a parallel build, on as `cfg`s.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(hdf5_1_12, hdf5_2, hdf5_parallel)");
    if std::env::var_os("DEP_HDF5_HAVE_PARALLEL").is_some() {
        println!("cargo::rustc-cfg=hdf5_parallel");
    }
    if std::env::var_os("DEP_HDF5_VERSION_1_12_0").is_some() {
        println!("cargo::rustc-cfg=hdf5_1_12");
    }
    if std::env::var_os("DEP_HDF5_VERSION_2_0_0").is_some() {
        println!("cargo::rustc-cfg=hdf5_2");
    }
}
