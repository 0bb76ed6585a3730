//! `--trace`.

use crate::Folder;

#[test]
fn each_chosen_work_item_has_its_accesses_in_order() {
    let source = "kernel void k(global short *data) {
        local short2 pair[2];
        pair[get_local_id(0)] = (short2)(data[get_global_id(0)], -1);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc((global int *)data + 2);
    }";
    let folder =
        Folder::with_launch(source, "global = 4\nlocal = 2\narguments.data = [1, 2, 3, 260, 0, 0]");
    folder.refcl("launch k.toml --trace t.jsonl --trace-items 3-9").expect_code(0);
    let expected = r#"{"event":"launch","global":[4,1,1],"kernel":"k","local":[2,1,1],"version":1}
{"item":3,"event":"read","space":"global","name":"data","offset":6,"bytes":2,"data":"0401","line":3}
{"item":3,"event":"write","space":"local","name":"pair","offset":4,"bytes":4,"data":"0401ffff","line":3}
{"item":3,"event":"barrier","line":4}
{"item":3,"event":"atomic","space":"global","name":"data","offset":8,"bytes":4,"line":5}
"#;
    assert_eq!(folder.read("t.jsonl"), expected);
}
