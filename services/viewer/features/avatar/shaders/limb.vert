// A rigid mesh, placed and turned for each instance.
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 paint;
layout(location = 3) in vec2 part;  // how much it takes the agent's colour
layout(location = 4) in vec3 place;
layout(location = 5) in mat3 turn;  // given row by row, so it multiplies from the right
layout(location = 8) in vec3 dye;
out vec3 shade;

void main() {
    vec3 at = place + point * turn, facing = normalize(normal * turn);
    // Some light from the eye rounds a limb, and parts it from the trunk behind it.
    float light = 0.46 + 0.36 * max(dot(facing, sun), -0.3)
        + 0.42 * max(dot(facing, normalize(eye - at)), 0.0);
    shade = mix(paint, dye, part.x) * light;
    gl_Position = clip * vec4(at, 1.0);
}
