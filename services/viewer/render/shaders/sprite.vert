// A picture on the window, texel for pixel.
layout(location = 0) in vec2 corner;
uniform vec4 box;  // its corner and its size, in pixels
uniform vec2 window;
out vec2 place;

void main() {
    place = corner / 2.0 + 0.5;
    vec2 pixel = box.xy + place * box.zw;
    gl_Position = vec4((pixel / window * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
