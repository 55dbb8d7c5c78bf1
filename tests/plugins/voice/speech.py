"""Real recordings, and a real Whisper model to hear them."""

import json
import subprocess
from io import BytesIO
from pathlib import Path

import av
import numpy as np

SOURCE = "openai/whisper-tiny"


def spoken(text, voice="en-us", **form):
    wav = subprocess.run(
        ["espeak-ng", "-v", voice, "-s", "140", "--stdout", text], capture_output=True, check=True
    )
    with av.open(BytesIO(wav.stdout)) as recording:
        return encoded(recording.decode(audio=0), **form)


def silence(seconds, **form):
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 48_000 * seconds), np.int16), "s16", "mono")
    frame.sample_rate = 48_000
    return encoded([frame], **form)


def encoded(frames, container="ogg", codec="libopus"):
    with av.open(out := BytesIO(), "w", container) as file:
        stream = file.add_stream(codec, rate=48_000, layout="mono")
        for frame in [*frames, None]:
            file.mux(stream.encode(frame))
    return out.getvalue()


def convert_model(target):
    """Whisper's own weights in CTranslate2's format. The usual converter would need PyTorch."""
    from ctranslate2.specs import WhisperSpec
    from huggingface_hub import hf_hub_download

    def fetch(name):
        return Path(hf_hub_download(SOURCE, name)).read_bytes()

    config, generation = (json.loads(fetch(name)) for name in ("config.json", "generation_config.json"))
    weights = _tensors(fetch("model.safetensors"))
    spec = WhisperSpec(
        *(config[f"{side}_{it}"] for side in ("encoder", "decoder") for it in ("layers", "attention_heads"))
    )
    _fill(spec, weights)
    tokenizer = json.loads(written := fetch("tokenizer.json"))
    ids = tokenizer["model"]["vocab"] | {it["content"]: it["id"] for it in tokenizer["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    (target / "tokenizer.json").write_bytes(written)


def _tensors(data):
    start = 8 + int.from_bytes(data[:8], "little")
    body = memoryview(bytearray(data))[start:]
    return {
        name.removeprefix("model."): np.frombuffer(body[slice(*it["data_offsets"])], "<f4").reshape(
            it["shape"]
        )
        for name, it in json.loads(data[8:start]).items()
        if "shape" in it
    }


def _fill(spec, weights):
    def linear(part, *names):
        matrices = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{name}.bias", np.zeros(len(matrices[0]), "f4")) for name in names]
        part.weight, part.bias = np.concatenate(matrices), np.concatenate(biases)

    def norm(part, name):
        part.gamma, part.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(part, name, *groups):
        norm(part.layer_norm, f"{name}_layer_norm")
        for layer, group in zip(part.linear, [*groups, ["out"]], strict=True):
            linear(layer, *(f"{name}.{it}_proj" for it in group))

    for side, stack in ("encoder", spec.encoder), ("decoder", spec.decoder):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"].copy()
