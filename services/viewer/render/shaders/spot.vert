// A level square on the ground: an agent's shadow and ring, or a coloured cell.
layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 stand;  // x, y, z, radius
layout(location = 2) in vec4 paint;
out vec2 offset;
flat out vec4 tint;
flat out float soft;

void main() {
    offset = corner;
    tint = paint;
    soft = cells_per_pixel * distance(eye, stand.xyz) / stand.w * 1.3;
    gl_Position = lifted(stand.xyz + vec3(corner * stand.w, 0.0), stand.w + 0.3);
}
