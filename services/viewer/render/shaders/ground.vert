// A patch of grid, laid over the height field.
layout(location = 0) in vec2 knot;
layout(location = 1) in vec3 patch_at;  // x, y, and the cells between knots
uniform sampler2D heights;
uniform vec2 map_size;
uniform float lift;
out vec2 place;  // 0 to 1 across the map

void main() {
    vec2 cell = patch_at.xy + knot * patch_at.z;
    float height = texelFetch(heights, ivec2(clamp(cell, vec2(0.0), map_size - 1.0)), 0).r;
    cell = clamp(cell, vec2(-0.5), map_size - 0.5);
    place = (cell + 0.5) / map_size;
#ifdef LIFTED
    gl_Position = lifted(vec3(cell, height), lift);
#else
    gl_Position = clip * vec4(cell, height, 1.0);
#endif
}
