// A colour for each cell, over the ground.
in vec2 place;
uniform sampler2D tint;
uniform vec4 tint_box;  // its corner and its size
uniform vec2 map_size;
out vec4 colour;

void main() {
    vec4 found = texture(tint, (place * map_size - tint_box.xy) / tint_box.zw);
    colour = vec4(found.rgb, 1.0) * found.a;
}
