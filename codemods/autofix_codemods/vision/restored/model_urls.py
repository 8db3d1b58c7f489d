"""The `model_urls` dictionary of each of torchvision's model files."""

import torchvision.models

_alexnet_urls = {
    "alexnet": torchvision.models.AlexNet_Weights.IMAGENET1K_V1.url,
}


_densenet_urls = {
    "densenet121": torchvision.models.DenseNet121_Weights.IMAGENET1K_V1.url,
    "densenet161": torchvision.models.DenseNet161_Weights.IMAGENET1K_V1.url,
    "densenet169": torchvision.models.DenseNet169_Weights.IMAGENET1K_V1.url,
    "densenet201": torchvision.models.DenseNet201_Weights.IMAGENET1K_V1.url,
}


_googlenet_urls = {
    "googlenet": torchvision.models.GoogLeNet_Weights.IMAGENET1K_V1.url,
}


_inception_urls = {
    "inception_v3_google": torchvision.models.Inception_V3_Weights.IMAGENET1K_V1.url,
}


_mobilenet_urls = {
    "mobilenet_v2": torchvision.models.MobileNet_V2_Weights.IMAGENET1K_V1.url,
}


_mobilenetv2_urls = {
    "mobilenet_v2": torchvision.models.MobileNet_V2_Weights.IMAGENET1K_V1.url,
}


_mobilenetv3_urls = {
    "mobilenet_v3_large": torchvision.models.MobileNet_V3_Large_Weights.IMAGENET1K_V1.url,
    "mobilenet_v3_small": torchvision.models.MobileNet_V3_Small_Weights.IMAGENET1K_V1.url,
}


_resnet_urls = {
    "resnet18": torchvision.models.ResNet18_Weights.IMAGENET1K_V1.url,
    "resnet34": torchvision.models.ResNet34_Weights.IMAGENET1K_V1.url,
    "resnet50": torchvision.models.ResNet50_Weights.IMAGENET1K_V1.url,
    "resnet101": torchvision.models.ResNet101_Weights.IMAGENET1K_V1.url,
    "resnet152": torchvision.models.ResNet152_Weights.IMAGENET1K_V1.url,
    "resnext50_32x4d": torchvision.models.ResNeXt50_32X4D_Weights.IMAGENET1K_V1.url,
    "resnext101_32x8d": torchvision.models.ResNeXt101_32X8D_Weights.IMAGENET1K_V1.url,
    "wide_resnet50_2": torchvision.models.Wide_ResNet50_2_Weights.IMAGENET1K_V1.url,
    "wide_resnet101_2": torchvision.models.Wide_ResNet101_2_Weights.IMAGENET1K_V1.url,
}


_shufflenetv2_urls = {
    "shufflenetv2_x0.5": torchvision.models.ShuffleNet_V2_X0_5_Weights.IMAGENET1K_V1.url,
    "shufflenetv2_x1.0": torchvision.models.ShuffleNet_V2_X1_0_Weights.IMAGENET1K_V1.url,
}


_squeezenet_urls = {
    "squeezenet1_0": torchvision.models.SqueezeNet1_0_Weights.IMAGENET1K_V1.url,
    "squeezenet1_1": torchvision.models.SqueezeNet1_1_Weights.IMAGENET1K_V1.url,
}


_vgg_urls = {
    "vgg11": torchvision.models.VGG11_Weights.IMAGENET1K_V1.url,
    "vgg13": torchvision.models.VGG13_Weights.IMAGENET1K_V1.url,
    "vgg16": torchvision.models.VGG16_Weights.IMAGENET1K_V1.url,
    "vgg19": torchvision.models.VGG19_Weights.IMAGENET1K_V1.url,
    "vgg11_bn": torchvision.models.VGG11_BN_Weights.IMAGENET1K_V1.url,
    "vgg13_bn": torchvision.models.VGG13_BN_Weights.IMAGENET1K_V1.url,
    "vgg16_bn": torchvision.models.VGG16_BN_Weights.IMAGENET1K_V1.url,
    "vgg19_bn": torchvision.models.VGG19_BN_Weights.IMAGENET1K_V1.url,
}
