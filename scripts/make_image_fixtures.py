"""Writes tests/fixtures/images: what Pillow, OpenCV, torchvision and MMAction2 make of a picture of ours.

    python scripts/make_image_fixtures.py

It needs the `cjpeg` of libjpeg-turbo 3.
"""

import subprocess
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from mmaction.datasets.transforms import ColorJitter
from PIL import Image, ImageEnhance, ImageOps
from torchvision.transforms import _functional_tensor as tv_tensor
from torchvision.transforms import functional as tv

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "tests/fixtures/images"
HEIGHT, WIDTH = 26, 35
STRENGTH = 0.7
FILL = (124, 116, 104)
Arrays = dict[str, np.ndarray]


def picture() -> np.ndarray:
    figure = np.asarray(Image.open(ROOT / "assets/wave.jpg").resize((WIDTH, HEIGHT)))
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    ramps = np.stack([4 * rows, 3 * columns, 100 - rows - 2 * columns], axis=-1)
    return (0.5 * figure + ramps + np.random.default_rng(0).integers(0, 20, figure.shape)).astype(np.uint8)


def pba(pixels: np.ndarray) -> Arrays:
    """`[variants, H, W, 3]` for each operation."""
    image, factor = Image.fromarray(pixels), 0.1 + 1.8 * STRENGTH

    def affine(matrix: Callable[[float], tuple[float, ...]], amount: float) -> list[Image.Image]:
        return [image.transform(image.size, Image.AFFINE, matrix(v), fillcolor=FILL) for v in (amount, -amount)]

    turns = [cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), sign * int(30 * STRENGTH), 1) for sign in (1, -1)]
    results = {
        "ShearX": affine(lambda v: (1, v, 0, 0, 1, 0), 0.3 * STRENGTH),
        "ShearY": affine(lambda v: (1, 0, 0, v, 1, 0), 0.3 * STRENGTH),
        "TranslateX": affine(lambda v: (1, 0, v, 0, 1, 0), int(10 * STRENGTH)),
        "TranslateY": affine(lambda v: (1, 0, 0, 0, 1, v), int(10 * STRENGTH)),
        "Rotate": [cv2.warpAffine(pixels, turn, image.size, borderValue=FILL) for turn in turns],
        "Posterize": [ImageOps.posterize(image, 8 - int(8 * STRENGTH))],
        "Solarize": [ImageOps.solarize(image, 256 - int(256 * STRENGTH))],
        "AutoContrast": [ImageOps.autocontrast(image)],
        "Equalize": [ImageOps.equalize(image)],
        "Invert": [ImageOps.invert(image)],
        "FlipLR": [ImageOps.mirror(image)],
        "FlipUD": [ImageOps.flip(image)],
    }
    for name in ["Color", "Contrast", "Brightness", "Sharpness"]:
        results[name] = [getattr(ImageEnhance, name)(image).enhance(factor)]
    return {f"Pba {name}": np.stack(variants) for name, variants in results.items()}


def rand_augment(pixels: np.ndarray) -> Arrays:
    image, fill = torch.from_numpy(pixels).permute(2, 0, 1), [0.5] * 3

    def affine(*matrix: float) -> torch.Tensor:
        return tv_tensor.affine(image, list(matrix), "bilinear", fill)

    operations: dict[str, Callable[[float], torch.Tensor]] = {
        "AdjustBrightness": lambda v: tv.adjust_brightness(image, 1 + 0.9 * v),
        "AdjustContrast": lambda v: tv.adjust_contrast(image, 1 + 0.9 * v),
        "AdjustSaturation": lambda v: tv.adjust_saturation(image, 1 + 0.9 * v),
        "AdjustSharpness": lambda v: tv.adjust_sharpness(image, 1 + 0.9 * v),
        "AutoContrast": lambda _: tv.autocontrast(image),
        "Equalize": lambda _: tv.equalize(image),
        "Invert": lambda _: tv.invert(image),
        "Posterize": lambda _: tv.posterize(image, 4 - int(4 * STRENGTH)),
        "Solarize": lambda _: tv.solarize(image, int(255 * (1 - STRENGTH))),
        "Rotate": lambda v: tv.rotate(image, 30 * v, tv.InterpolationMode.BILINEAR, fill=fill),
        "ShearX": lambda v: affine(1, 0.3 * v, 0.3 * v * HEIGHT / 2, 0, 1, 0),
        "ShearY": lambda v: affine(1, 0, 0, 0.3 * v, 1, 0.3 * v * WIDTH / 2),
        "TranslateX": lambda v: affine(1, 0, 0.45 * v * WIDTH, 0, 1, 0),
        "TranslateY": lambda v: affine(1, 0, 0, 0, 1, 0.45 * v * HEIGHT),
    }
    return {
        f"RandAugment {name}": np.stack([operation(v).permute(1, 2, 0) for v in (STRENGTH, -STRENGTH)])
        for name, operation in operations.items()
    }


def colour_jitter(pixels: np.ndarray) -> Arrays:
    def jitter(name: str, value: float) -> np.ndarray:
        amounts = {"brightness": 0.0, "contrast": 0.0, "saturation": 0.0, "hue": 0.0, name: (value, value)}
        return np.stack(ColorJitter(**amounts)({"imgs": [pixels.copy()]})["imgs"]).astype(np.uint8)

    values = {"brightness": 1.3, "contrast": 1.3, "saturation": 1.3, "hue": 0.1}
    return {f"ColorJitter {name}": jitter(name, value) for name, value in values.items()}


def resizes(pixels: np.ndarray) -> Arrays:
    """By `convention interpolation antialias height width`."""
    image, tensor, results = Image.fromarray(pixels), torch.from_numpy(pixels).permute(2, 0, 1).float(), {}
    opencv = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC, "lanczos": cv2.INTER_LANCZOS4}
    for height, width in [(11, 15), (31, 40)]:
        for name, mode in opencv.items():
            results[f"cv2 {name} false {height} {width}"] = cv2.resize(pixels, (width, height), interpolation=mode)
        for name in ["nearest", "bilinear", "bicubic"]:
            results[f"pillow {name} true {height} {width}"] = image.resize((width, height), Image.Resampling[name.upper()])
            for smooths in [True, False]:
                resized = tv.resize(tensor, [height, width], tv.InterpolationMode(name), antialias=smooths)
                results[f"torchvision {name} {smooths} {height} {width}".lower()] = resized.clamp(0, 255).round().byte().permute(1, 2, 0)
    results["cv2 area false 11 15"] = cv2.resize(pixels, (15, 11), interpolation=cv2.INTER_AREA)
    return {name: np.ascontiguousarray(result) for name, result in results.items()}


def files(pixels: np.ndarray) -> Arrays:
    """Saves the picture in many forms, and gives each one's pixels as Pillow reads them."""
    image = Image.fromarray(pixels)
    for code in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = code
        image.save(FOLDER / f"turned{code}.jpg", exif=exif)
    image.save(FOLDER / "turned.webp", exif=exif, lossless=True)
    image.save(FOLDER / "lossy.webp")
    image.convert("RGBA").rotate(30).save(FOLDER / "alpha.webp")
    portable = b"P6 %d %d 255\n" % image.size + pixels.tobytes()
    subprocess.run(["cjpeg", "-lossless", "1", "-outfile", FOLDER / "lossless.jpg"], input=portable, check=True)
    image.save(FOLDER / "progressive.jpg", progressive=True)
    for name, mode in {"cmyk.jpg": "CMYK", "grey.jpg": "L", "palette.gif": "P", "alpha.png": "RGBA"}.items():
        image.convert(mode).save(FOLDER / name)
    image.save(FOLDER / "png-by-content.jpg", format="PNG")
    image.save(FOLDER / "plain.bmp")
    image.save(FOLDER / "plain.tif")
    cv2.imwrite(str(FOLDER / "deep.png"), pixels[..., ::-1].astype(np.uint16) * 257)
    paths = sorted(path for path in FOLDER.iterdir() if path.suffix != ".npz")
    return {path.name: np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB")) for path in paths}


def jpegs_to_damage() -> None:
    """Large enough to lose a block. The flat one has true runs of zeros, as its tables are its own."""
    folder = FOLDER.with_name("jpeg")
    folder.mkdir(exist_ok=True)
    noisy = Image.fromarray(np.random.default_rng(0).integers(0, 200, (90, 100, 3), np.uint8))
    noisy.save(folder / "noisy.jpg")
    noisy.save(folder / "restarts.jpg", restart_marker_rows=1)
    flat = Image.new("RGB", (400, 400), "white")
    flat.paste(noisy.crop((0, 0, 16, 16)), (200, 200))
    flat.save(folder / "flat.jpg", optimize=True)


def main() -> None:
    jpegs_to_damage()
    FOLDER.mkdir(parents=True, exist_ok=True)
    pixels = picture()
    np.savez(FOLDER / "decoded.npz", **files(pixels))
    np.savez(FOLDER / "resizes.npz", picture=pixels, **resizes(pixels))
    np.savez(FOLDER / "operations.npz", picture=pixels, **pba(pixels), **rand_augment(pixels), **colour_jitter(pixels))


if __name__ == "__main__":
    main()
