//! Text on a canvas is read by OCR when the element tree has no match.

use super::support::{check_scenario, install_executable};
use crate::support::Project;

/// A canvas below the fold, whose Add button counts its clicks.
const CANVAS_PAGE: &str =
    "<p style='height: 1200px'>Welcome</p><canvas width=320 height=140></canvas><script>
    const canvas = document.querySelector('canvas'), context = canvas.getContext('2d');
    let score = 40;
    function draw() {
        context.fillStyle = '#123'; context.fillRect(0, 0, 320, 140);
        context.fillStyle = '#d33'; context.fillRect(180, 80, 120, 40);
        context.fillStyle = 'white'; context.font = '20px sans-serif'; context.textAlign = 'center';
        context.fillText('Score ' + score, 80, 40); context.fillText('Add', 240, 107);
    }
    canvas.onclick = event => { if (event.offsetX > 180 && event.offsetY > 80) score++; draw(); };
    draw();
</script>";

#[test]
fn canvas_button_is_clicked_and_its_effect_is_read() {
    let project = Project::default();
    project.write_page("game.html", CANVAS_PAGE);
    let steps = r#"
        options(#{ scale: 1.5, assert_timeout: 30000 });
        open("game.html");
        find("Add button").click().click();
        assert("'Score 42' is visible");"#;
    check_scenario(&project, steps, "'Score 41' is visible");
}

#[test]
fn canvas_is_not_read_when_the_tree_has_a_match() {
    let project = Project::default();
    let path = install_executable(&project, "tesseract", "#!/bin/sh\nexit 1");
    let project = project.env("PATH", &path);
    project.write_page("game.html", CANVAS_PAGE);
    project.run_script(r#"open("game.html"); assert("'Welcome' is visible");"#).assert_passed();
    project
        .run_script(r#"open("game.html"); assert("'Score 40' is visible");"#)
        .assert_exit_code(3)
        .assert_output_contains("OCR failed");
}
