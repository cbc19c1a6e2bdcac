use cl_layout::emit::{self, Padding};
use cl_layout::registry::{AddressSpace, DataModel, NameSet};
use cl_layout::types::Scalar;
use cl_layout::{ErrorKind, Layout, Registry, Type};
use cl_layout_tests::programs::{Folder, Ran};
use cl_layout_tests::zoo::Body;
use cl_layout_tests::{described, refused};

fn host(model: DataModel) -> Registry {
    let mut registry = Registry::new();
    for set in [NameSet::HostC { model, with_bool: true }, NameSet::Stdint(model), NameSet::Complex]
    {
        registry.add_names(set).unwrap();
    }
    registry
}

#[test]
fn aliases_lead_to_one_type_and_the_first_is_printed() {
    let (mut registry, row) =
        (Registry::opencl(), Type::array(Scalar::Long.into(), &[10]).unwrap());
    assert_eq!(registry.get_or_register(&["Row", "row_t"], &row).unwrap(), row);
    assert_eq!(registry.get_or_register(&["row_t", "Row"], &row).unwrap(), row);
    assert_eq!(
        (registry.name_of(&row), registry.lookup(&["row_t", "Row"]).unwrap()),
        (Some("Row"), &row)
    );
    let header = emit::opencl(registry.types(), Padding::Minimal).unwrap();
    assert!(header.contains("typedef long Row[10];") && header.contains("typedef long row_t[10];"));
    refused(registry.lookup(&["Row", "int"]), ErrorKind::Name, &["`Row` is `long[10]`", "`int`"]);
    refused(registry.lookup(&["Rwo"]), ErrorKind::Name, &["did you mean `Row`"]);
}

#[test]
fn a_clash_changes_nothing() {
    let mut registry = Registry::opencl();
    refused(
        registry.get_or_register(&["fresh", "float"], &Scalar::Int.into()),
        ErrorKind::Name,
        &["`float` is taken"],
    );
    registry.get_or_register(&["Mode"], &Scalar::Int.into()).unwrap();
    refused(registry.register::<Body>(), ErrorKind::Name, &["`Mode` is taken"]);
    refused(
        registry.add_names(NameSet::HostC { model: DataModel::Llp64, with_bool: true }),
        ErrorKind::Name,
        &["`long` is taken"],
    );
    assert!(["fresh", "Part", "Body", "long long"].iter().all(|name| registry.get(name).is_none()));
}

#[test]
fn inner_types_are_registered_with_their_user() {
    let mut registry = Registry::new();
    let body = registry.register::<Body>().unwrap();
    assert_eq!(registry.register::<Body>().unwrap(), body);
    assert_eq!(
        Vec::from_iter(registry.types().iter().map(Type::to_string)),
        ["Part", "Mode", "Body"]
    );
    let [a, b] = ["A", "B"].map(|name| {
        described(&format!(r#"{{"name": "{name}", "fields": [{{"name": "x", "type": "int"}}]}}"#))
    });
    assert_ne!(a, b);
}

#[test]
fn host_names_have_the_size_and_sign_that_gcc_gives_them() {
    let names = [
        "short unsigned int",
        "signed",
        "unsigned",
        "long int",
        "int long unsigned long",
        "signed char",
        "long signed",
        "size_t",
        "intptr_t",
        "uint16_t",
        "_Bool",
    ];
    for (model, flag) in [(DataModel::Lp64, "-m64"), (DataModel::Ilp32, "-m32")] {
        let (registry, mut source) =
            (host(model), "#include <stddef.h>\n#include <stdint.h>\n".to_owned());
        for name in names {
            let number =
                Layout::predicted(registry.lookup(&[name]).unwrap()).unwrap().number().unwrap();
            source += &format!(
                "_Static_assert(sizeof({name}) == {} && (({name})-1 < 0) == {}, \"{name}\");\n",
                number.size(),
                u8::from(number.scalar().is_signed())
            );
        }
        let folder = Folder::default();
        Ran::of(
            &mut folder
                .write("names.c", source)
                .command("gcc", &[flag, "-ffreestanding", "-fsyntax-only", "names.c"]),
        )
        .expect(0, &[]);
    }
    let windows = host(DataModel::Llp64);
    assert_eq!(
        ["unsigned long", "size_t"].map(|name| windows.get(name).unwrap().to_string()),
        ["uint", "ulong"]
    );
    let mut without_bool = Registry::new();
    without_bool.add_names(NameSet::HostC { model: DataModel::Lp64, with_bool: false }).unwrap();
    assert!(without_bool.get("bool").is_none() && windows.get("unsigned float").is_none());
}

#[test]
fn long_double_complex_is_known_and_refused() {
    let registry = host(DataModel::Lp64);
    assert_eq!(Layout::predicted(registry.get("_Complex float").unwrap()).unwrap().align(), 4);
    refused(
        emit::opencl(&[registry.get("long double complex").unwrap().clone()], Padding::Minimal),
        ErrorKind::Type,
        &["no OpenCL device"],
    );
}

#[test]
fn parameters_give_their_type_name_space_and_qualifiers() {
    let mut registry = Registry::opencl();
    registry.register::<Body>().unwrap();
    let cases = [
        ("__global const float *restrict xs", "float", "xs", true, Some(AddressSpace::Global)),
        ("unsigned long n", "ulong", "n", false, None),
        ("int m[3][0x4]", "int[3][4]", "m", false, None),
        ("struct Body *b", "Body", "b", true, None),
        ("float constant_k", "float", "constant_k", false, None),
        (
            "uchar4 local*const global_tile",
            "uchar4",
            "global_tile",
            true,
            Some(AddressSpace::Local),
        ),
        ("constant int rows[][2]", "int[2]", "rows", true, Some(AddressSpace::Constant)),
    ];
    for (text, ty, name, is_pointer, space) in cases {
        let parameter = registry.parse_parameter(text).unwrap();
        assert_eq!(
            (
                &*parameter.ty.unwrap().to_string(),
                &*parameter.name,
                parameter.is_pointer,
                parameter.address_space
            ),
            (ty, name, is_pointer, space)
        );
    }
    let qualifiers =
        registry.parse_parameter("global volatile const int *__restrict__ p").unwrap().qualifiers;
    assert!(
        qualifiers.is_const
            && qualifiers.is_volatile
            && qualifiers.is_restrict
            && !qualifiers.is_const_pointer
    );
    assert_eq!(registry.parse_parameter("global void *p").unwrap().ty, None);
    for (text, word) in [
        ("unsigned int", "name"),
        ("float **p", "pointers"),
        ("int m[N]", "length"),
        ("global local int *p", "two"),
        ("const x", "missing"),
    ] {
        refused(registry.parse_parameter(text), ErrorKind::Description, &[text, word]);
    }
}
