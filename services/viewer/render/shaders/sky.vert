// The whole window, behind everything else.
layout(location = 0) in vec2 corner;
uniform vec3 rises;  // how much a ray climbs: through the middle, and more at the window's top
out float rise;

void main() {
    rise = rises.x + corner.y * rises.y;
    gl_Position = vec4(corner, 0.999999, 1.0);
}
