"""A control for each declared setting."""

from typing import Any

import ctk
import qt
from slicer.i18n import tr as _

from osteomorph.core.settings import Setting, Settings
from osteomorph.panel.translation import translated


class SettingControls:
    """Puts everyday settings in `basic` and the rest in `advanced`, both form layouts."""

    def __init__(self, settings_type: type[Settings], basic: Any, advanced: Any) -> None:
        self._type = settings_type
        self.controls: dict[str, Any] = {}
        for setting in settings_type.declared():
            control = self.controls[setting.name] = _control(setting)
            control.objectName = setting.name
            control.toolTip = translated(setting.help)
            (advanced if setting.advanced else basic).addRow(translated(setting.label), control)
        self.show(settings_type())

    def read(self) -> Any:
        return self._type(**{s.name: _value(s, self.controls[s.name]) for s in self._type.declared()})

    def show(self, settings: Settings) -> None:
        for setting in self._type.declared():
            control, value = self.controls[setting.name], getattr(settings, setting.name)
            if setting.choices:
                control.currentIndex = _options(setting).index(value)
            elif setting.limits:
                control.value = control.minimum if value is None else value
            elif setting.kind is bool:
                control.checked = value
            elif setting.is_file:
                control.currentPath = value or ""
            else:
                control.text = value or ""


def _options(setting: Setting) -> list[str | None]:
    return [*([None] if setting.default is None else []), *setting.choices]


def _control(setting: Setting) -> Any:
    if setting.choices:
        box = qt.QComboBox()
        box.addItems([translated(option) if option else _("not given") for option in _options(setting)])
        return box
    if setting.limits:
        low, high = setting.limits
        spin = qt.QSpinBox() if setting.kind is int else qt.QDoubleSpinBox()
        if setting.kind is not int:
            spin.decimals = 1 if high - low > 50 else 3
            spin.singleStep = 1 if high - low > 50 else 0.1
        if setting.default is None:
            # The step below the range stands for "left out".
            low -= 1
            spin.specialValueText = _("not given")
        spin.setRange(setting.kind(low), setting.kind(high))
        spin.suffix = f" {translated(setting.unit)}" if setting.unit else ""
        spin.keyboardTracking = False
        return spin
    if setting.kind is bool:
        return qt.QCheckBox()
    return path_control(folders=False) if setting.is_file else qt.QLineEdit()


def path_control(folders: bool = False, writable: bool = False) -> Any:
    """A line for a path, which never widens the panel."""
    control = ctk.ctkPathLineEdit()
    # By name, since Qt 6 builds do not show these enumerations to Python.
    control.setProperty("filters", ("Dirs" if folders else "Files") + "|Writable" * writable)
    control.setProperty("sizeAdjustPolicy", "AdjustToMinimumContentsLength")
    control.showHistoryButton = False
    return control


def _value(setting: Setting, control: Any) -> Any:
    if setting.choices:
        return _options(setting)[control.currentIndex]
    if setting.limits:
        return None if setting.default is None and control.value == control.minimum else control.value
    if setting.kind is bool:
        return control.checked
    return (control.currentPath if setting.is_file else control.text) or None
