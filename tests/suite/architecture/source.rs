//! What a file of `shared/src` names, outside its tests.

use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

#[derive(Default)]
pub(super) struct Source {
    /// Such as `targets/plan/register.rs`.
    pub file: String,
    /// Its path in the crate, such as `["targets", "plan", "register"]`.
    pub module: Vec<String>,
    /// Every path that it imports or uses. Those into this crate begin with `crate`.
    pub paths: Vec<Vec<String>>,
    pub is_async: bool,
    pub has_functions: bool,
    pub has_tests: bool,
    /// The submodules and the fields of structs that it lets other folders see.
    pub open_modules: Vec<String>,
    pub open_fields: Vec<String>,
}

impl Source {
    pub(super) fn parse(file: &str, text: &str) -> Self {
        let names =
            file.trim_end_matches(".rs").split('/').filter(|it| !["mod", "lib"].contains(it));
        let module = names.map(str::to_owned).collect();
        let mut source = Self { file: file.into(), module, ..Self::default() };
        source.visit_file(&syn::parse_file(text).unwrap_or_else(|it| panic!("{file}: {it}")));
        source
    }

    /// Leaves out the files that only tests use.
    pub(super) fn all_under(root: &Path, folder: &Path) -> Vec<Self> {
        let read = |entry: std::io::Result<std::fs::DirEntry>| {
            let path = entry.expect("an entry").path();
            if path.is_dir() {
                return Self::all_under(root, &path);
            }
            if path.ends_with("tests.rs") || path.ends_with("fixtures.rs") {
                return Vec::new();
            }
            let file = path.strip_prefix(root).expect("under the root").to_string_lossy();
            vec![Self::parse(&file, &std::fs::read_to_string(&path).expect("text"))]
        };
        std::fs::read_dir(folder).expect("a folder").flat_map(read).collect()
    }

    pub(super) fn folder(&self) -> &str {
        self.module.first().map_or("", String::as_str)
    }

    fn add(&mut self, path: Vec<String>) {
        let ups = path.iter().take_while(|name| *name == "super").count();
        self.paths.push(match ups {
            0 => path,
            _ => {
                [&["crate".into()], &self.module[..self.module.len() - ups], &path[ups..]].concat()
            }
        });
    }

    fn add_imports(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(it) => self.add_imports(&with(&it.ident), &it.tree),
            UseTree::Name(it) => self.add(with(&it.ident)),
            UseTree::Rename(it) => self.add(with(&it.ident)),
            UseTree::Glob(_) => self.add([prefix, &["*".into()]].concat()),
            UseTree::Group(it) => it.items.iter().for_each(|tree| self.add_imports(prefix, tree)),
        }
    }
}

fn has(attributes: &[Attribute], name: &str, argument: &str) -> bool {
    let says = |it: &Attribute| it.parse_args::<syn::Ident>().is_ok_and(|word| word == argument);
    attributes.iter().any(|it| it.path().is_ident(name) && says(it))
}

impl Visit<'_> for Source {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(it) if has(&it.attrs, "cfg", "test") => self.has_tests = true,
            // A released name, re-exported.
            Item::Use(it) if has(&it.attrs, "doc", "hidden") => {}
            Item::Use(it) => self.add_imports(&[], &it.tree),
            Item::Mod(it) if !matches!(it.vis, Visibility::Inherited) => {
                self.open_modules.push(it.ident.to_string());
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_field(&mut self, field: &syn::Field) {
        if !matches!(field.vis, Visibility::Inherited) {
            self.open_fields.push(field.ident.as_ref().map_or("0".into(), ToString::to_string));
        }
        visit::visit_field(self, field);
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.has_functions = true;
        self.is_async |= signature.asyncness.is_some();
        visit::visit_signature(self, signature);
    }

    fn visit_expr_async(&mut self, _: &syn::ExprAsync) {
        self.is_async = true;
    }
}
