//! `refcl accuracy`, on refcl's own driver. Macros in its build options make it a faulty one.

use serde_json::{Value, json};

use crate::{Folder, assert_has};

/// The records of a run with one variable set for the driver.
fn measure(variable: (&str, &str), flags: &str, code: i32) -> Vec<Value> {
    let folder = Folder::with(&[]);
    let mut command = folder.command(&format!("accuracy --with refcl --json {flags}"));
    let ran = refcl_tests::run(command.env(variable.0, variable.1)).expect_code(code);
    ran.stdout.parse::<Value>().unwrap()["functions"].as_array().unwrap().clone()
}

fn with_macros(macros: &str, flags: &str, code: i32) -> Vec<Value> {
    measure(("REFCL_BUILD_OPTIONS", macros), &format!("--samples 4096 {flags}"), code)
}

fn over_the_bound(records: &[Value]) -> Value {
    let over = records.iter().filter(|it| it["exceeds_bound"] == true);
    over.map(|it| json!([it["function"], it["type"], it["width"]])).collect()
}

#[test]
fn every_function_of_refcls_is_correctly_rounded_or_geometric() {
    let records = measure(("REFCL_DEVICE", "default"), "--samples 256 --widths 1,3", 0);
    let is_geometric = |record: &Value| {
        let name = record["function"].as_str().unwrap().trim_start_matches("fast_");
        ["dot", "cross", "length", "distance", "normalize"].contains(&name)
    };
    let (geometric, others): (Vec<_>, Vec<_>) = records.into_iter().partition(is_geometric);
    assert_eq!(geometric.len(), 33);
    assert!(others.len() > 1200);
    for record in others {
        assert_eq!(record["correctly_rounded"], 1.0, "{record}");
        assert!(record["worst"]["ulps"].as_f64().unwrap() <= 0.5, "{record}");
    }
    for record in geometric {
        assert!(record["worst"]["ulps"].as_f64().unwrap() <= 2.5, "{record}");
    }
}

#[test]
fn an_embedded_device_has_its_own_bounds_and_may_round_toward_zero() {
    let records = measure(("REFCL_DEVICE", "embedded"), "--samples 1024 --widths 4", 0);
    let record = |name| records.iter().find(|it| it["function"] == name).unwrap();
    let bounds = ["x/y", "exp", "x*y", "floor", "length"].map(|it| record(it)["bound"].clone());
    assert_eq!(Value::from_iter(bounds), json!([3.0, 4.0, 1.0, 0.5, null]));
    assert!(record("x*y")["worst"]["ulps"].as_f64().unwrap() > 0.9);
    assert!(records.iter().all(|it| it["type"] != "double"));
}

#[test]
fn a_fault_in_one_width_has_a_row_of_its_own() {
    let folder = Folder::with(&[]);
    let flags = "--types float --functions floor --samples 256 --widths 1,2,3,4,8,16";
    let mut command = folder.command(&format!("accuracy --with refcl {flags}"));
    command.env("REFCL_BUILD_OPTIONS", "-Dvload8(i,p)=vload8(i,p).s01234566");
    let text = refcl_tests::run(&mut command).expect_code(1).stdout;
    let rows = text.lines().skip(2).map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
    let rows = Vec::from_iter(rows);
    assert_eq!(rows.len(), 3, "{text}");
    assert_eq!(rows[0], "floor float 1,2,3,4 0.00 rounded 100.00%");
    assert_has(&rows[1], "floor float 8 inf rounded");
    assert_has(&rows[1], " in .s7, not ");
    assert_has(&rows[1], "; OVER THE BOUND");
    assert_eq!(rows[2], "floor float 16 0.00 rounded 100.00%");
}

#[test]
fn a_conversion_that_rounds_or_saturates_wrongly_is_found() {
    let macros = [
        "-Dconvert_int4_sat_rte(x)=convert_int4_sat(round(x))",
        "-Dconvert_uchar_sat_rtp(x)=(uchar)convert_int_sat_rtp(x)",
        "-Dconvert_float_rtn(x)=convert_float(x)",
        "-Dvstore_half4_rtz=vstore_half4_rte",
        "-Dvload_half(i,p)=(fabs(vload_half(i,p))<0x1p-14f?0:vload_half(i,p))",
    ];
    let flags = "--types float --functions convert,vstore_half,vload_half --widths 1,4";
    let records = with_macros(&macros.join(" "), flags, 1);
    let expected = json!([
        ["convert_float_rtn", "int", 1],
        ["convert_float_rtn", "uint", 1],
        ["convert_float_rtn", "long", 1],
        ["convert_float_rtn", "ulong", 1],
        ["convert_uchar_sat_rtp", "float", 1],
        ["convert_int_sat_rte", "float", 4],
        ["vstore_half_rtz", "float", 4],
        ["vload_half", "half", 1],
    ]);
    assert_eq!(over_the_bound(&records), expected);
    let ties =
        records.iter().find(|it| it["function"] == "convert_int_sat_rte" && it["width"] == 4);
    let worst = &ties.unwrap()["worst"];
    assert_eq!(worst["ulps"], 1.0);
    let tie = &worst["input"]["x"][worst["component"].as_u64().unwrap() as usize];
    assert!(tie["value"].as_str().unwrap().ends_with(".5"), "{worst}");
}

#[test]
fn a_device_may_choose_what_a_number_out_of_range_converts_to() {
    let wraps = "-Dconvert_uchar_rtn(x)=(uchar)convert_int_sat_rtn(x)";
    let records = with_macros(wraps, "--types float --functions convert_uchar_rtn --widths 1", 0);
    assert_eq!(records.len(), 1);
    assert_eq!(records[0]["correctly_rounded"], 1.0);
}

#[test]
fn geometric_functions_have_the_bounds_of_their_widths() {
    // Only the `fast_` forms may overflow in their squares.
    let macros = "-Dlength(x)=sqrt(dot(x,x)) -Dfast_length(x)=sqrt(dot(x,x)) \
                  -Dcross(x,y)=cross(x,y)*1.00001f";
    let flags = "--types float --functions dot,cross,length,normalize,fast_length --widths 2,3,8";
    let records = with_macros(macros, flags, 1);
    let expected = json!([["cross", "float", 3], ["length", "float", 2], ["length", "float", 3]]);
    assert_eq!(over_the_bound(&records), expected);
    let bounds = Value::from_iter(records.iter().map(|it| it["bound"].clone()));
    assert_eq!(bounds, json!([3.0, 5.0, 3.0, 3.75, 4.25, 4.0, 5.0, 8193.5, 8194.5]));
    assert_eq!(records[2]["epsilon"], f64::from(f32::EPSILON));
    assert_eq!(records[2]["worst"]["input"]["y"].as_array().unwrap().len(), 3);
}

#[test]
fn scalars_are_measured_even_if_the_vector_forms_do_not_build() {
    let records = with_macros("-Dvload4=missing", "--types float --functions sin --widths 1,4", 2);
    assert_eq!(records[0]["correctly_rounded"], 1.0);
    assert_eq!(records[1]["worst"], Value::Null);
    assert_has(records[1]["problem"].as_str().unwrap(), "missing");
}
