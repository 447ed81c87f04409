// The painted ground. Its alpha passes a half at the water's edge.
in vec2 place;
uniform sampler2D picture;
uniform sampler2D marks;
uniform vec4 marks_box;  // its corner and its size
uniform vec2 map_size;
uniform float seconds;
out vec4 colour;

const vec3 FOAM = vec3(0.93, 0.98, 0.98);

void main() {
    vec4 ground = texture(picture, place);
    vec2 cell = place * map_size;
    float foam = clamp(1.6 - abs(ground.a - 0.55) * 16.0, 0.0, 0.7);
#ifdef RIPPLES
    float swell = sin(cell.x * 1.3 + sin(cell.y * 0.9 + seconds) * 1.5 + seconds * 0.7)
        * sin(cell.y * 2.9 + sin(cell.x * 0.7 - seconds * 0.6) * 2.0 - seconds * 1.3);
    foam += smoothstep(0.8, 1.0, swell) * smoothstep(0.7, 1.0, ground.a) * 0.16;
#endif
    vec3 shown = mix(ground.rgb, FOAM, foam);
#ifdef MARKS
    // A mark with less than half alpha is hatched, so that it does not rest on colour alone.
    vec4 mark = texture(marks, (cell - marks_box.xy) / marks_box.zw);
    float stripe = clamp(abs(fract(cell.x + cell.y) - 0.5) * 16.0 - 3.5, 0.5, 1.6);
    shown = mix(shown, mark.rgb, mark.a * (mark.a < 0.5 ? stripe : 1.0));
#endif
    colour = vec4(shown, 1.0);
}
