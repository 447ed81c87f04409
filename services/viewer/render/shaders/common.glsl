// Stands before every shader. Lengths are in cells unless a name says pixels.
uniform mat4 clip;
uniform vec3 eye;
uniform vec3 sun;
uniform float cells_per_pixel;  // at a depth of one cell

// A point moved towards the eye stays on its pixel, and shows over ground that is a little higher.
vec4 lifted(vec3 point, float cells) {
    return clip * vec4(point + normalize(eye - point) * cells, 1.0);
}

// 0 well outside an edge and 1 well inside; `soft` is one pixel in the units of `inside`.
float cover(float inside, float soft) {
    return clamp(inside / soft + 0.5, 0.0, 1.0);
}
