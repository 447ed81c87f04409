in vec2 offset;
flat in vec4 tint;
flat in float soft;
out vec4 colour;

void main() {
#ifdef SQUARE
    colour = vec4(tint.rgb, 1.0) * tint.a;
#else
    float radius = length(offset);
    float shadow = clamp(1.0 - radius, 0.0, 0.42);
    float ring = cover(0.1 - abs(radius - 0.8), soft) * tint.a;
    colour = vec4(tint.rgb * ring, mix(shadow, 1.0, ring));
#endif
}
