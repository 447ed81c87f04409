in vec2 offset;
flat in vec2 extent;
flat in vec4 tint;
out vec4 colour;

void main() {
    float away = length(vec2(max(abs(offset.x) - extent.x, 0.0), offset.y));
    colour = vec4(tint.rgb, 1.0) * tint.a * cover(extent.y - away, 1.0);
}
