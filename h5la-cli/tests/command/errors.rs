use h5la::{Export, Format};

use crate::support::{Folder, counts, with_counts};

#[test]
fn says_why_a_file_does_not_open() {
    let folder = with_counts();
    let whole = std::fs::read(folder.path("in.h5")).unwrap();
    let version_4 = [0u32, 1, 1, 0, 2].map(u32::to_le_bytes).concat();
    for (name, content) in [
        ("text.h5", &b"gene,count\n"[..]),
        ("empty.h5", b""),
        ("v7.mat", b"MATLAB 5.0 MAT-file, Platform: GLNXA64"),
        ("v4.mat", &version_4),
        ("cut.h5", &whole[..whole.len() / 2]),
    ] {
        std::fs::write(folder.path(name), content).unwrap();
    }
    for (name, words) in [
        ("absent.h5", "cannot open \"absent.h5\": "),
        (".", "it is a folder"),
        ("text.h5", "it is not an HDF5 file"),
        ("empty.h5", "it is empty"),
        ("v7.mat", "MATLAB file older than v7.3"),
        ("v4.mat", "MATLAB file older than v7.3"),
        ("cut.h5", "truncated"),
    ] {
        for command in
            [&["ls", name][..], &["show", name], &["check", name], &["convert", name, "out.mat"]]
        {
            assert_eq!(folder.run(command).fails(words).stdout, "");
        }
    }
}

#[test]
fn suggests_paths() {
    let folder = Folder::new();
    let file = folder.create("a.h5");
    ["layers/counts", "layers/spliced", "X"]
        .iter()
        .for_each(|name| h5la::write(&file, name, &counts()).unwrap());
    drop((file, folder.create("empty.h5")));
    let show = |path| folder.run(&["show", "a.h5", path]);
    show("layers/cuonts").fails("no such object; did you mean /layers/counts");
    show("spliced").fails("did you mean /layers/spliced?");
    show("x").fails("did you mean /X?");
    show("other").fails("the file holds /X, /layers/counts, /layers/spliced");
    show("layers").fails("is a group; it holds /layers/counts, /layers/spliced");
    folder
        .run(&["convert", "a.h5", "b.mat"])
        .fails("has no main matrix; give --path, one of /X, /layers/counts, /layers/spliced");
    folder.run(&["show", "empty.h5"]).fails("holds no matrix");
}

#[test]
fn refuses_options_that_do_not_apply() {
    let folder = with_counts();
    folder.run(&["convert", "in.h5", "out.h5"]).fails("add --to");
    folder
        .run(&["convert", "in.h5", "out.h5ad", "--name", "m"])
        .fails("--name is for .mat and h5la");
    folder.run(&["convert", "in.h5", "out.loom", "--sparse"]).fails("always dense");
    assert_eq!(folder.names(), ["in.h5"]);
}

#[test]
fn names_from_a_file_print_as_text() {
    let (folder, hostile) = (Folder::new(), "a\x1b[2J\u{9b}\u{202e}\x7f\r\nb");
    let export = Export::new(Format::H5la).name(hostile).row_names([hostile]).col_names([hostile]);
    export.write(folder.path("a.h5"), &[[1]]).unwrap();
    let file = folder.open_rw("a.h5");
    h5la::write_attribute(&file, hostile, &1).unwrap();
    file.link_soft(&format!("/nowhere{hostile}"), &format!("link{hostile}")).unwrap();
    drop(file);
    for command in [
        &["ls", "a.h5"][..],
        &["ls", "a.h5", "--json"],
        &["show", "a.h5"],
        &["show", "a.h5", hostile],
        &["check", "a.h5"],
        &["convert", "a.h5", "b.h5ad", "--path", hostile],
        &["ls", hostile],
    ] {
        let run = folder.run(command);
        let all = run.stdout + &run.stderr;
        assert!(
            all.contains("[2J")
                && !all.contains(['\x1b', '\u{9b}', '\u{202e}', '\x7f', '\r'])
                && !all.contains("\nb"),
            "{all}"
        );
    }
    let listing: serde_json::Value =
        serde_json::from_str(&folder.run(&["ls", "a.h5", "--json"]).stdout).unwrap();
    assert_eq!(listing["items"][0]["path"], format!("/{hostile}"));
}
