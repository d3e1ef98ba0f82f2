"""Small FBX, 3MF, STEP and IFC files."""

import base64
import io
import zipfile

import numpy as np

from vsgpy import summarize


def box_of(node):
    return summarize(node).bounds.round(4).tolist()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


class Exchange:
    """The records of a STEP or IFC file. Calling it adds one, and returns a reference to that."""

    def __init__(self, schema):
        self.schema, self.records = schema, []

    def __call__(self, record):
        self.records.append(f"#{len(self.records) + 1}={record};\n")
        return f"#{len(self.records)}"

    def text(self):
        header = "FILE_DESCRIPTION((''),'2;1');\nFILE_NAME('a','',(''),(''),'','','');\n"
        header += f"FILE_SCHEMA(('{self.schema}'));"
        return f"ISO-10303-21;\nHEADER;\n{header}\nENDSEC;\nDATA;\n{''.join(self.records)}ENDSEC;\nEND-ISO-10303-21;\n"


def _reals(numbers):
    return "(" + ",".join(f"{number:.4f}" for number in numbers) + ")"


class Step(Exchange):
    """A product is a pair: its definition, and its shape."""

    def __init__(self, inches=False):
        super().__init__("AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }")
        unit = self("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))")
        if inches:
            length = self(f"LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),{unit})")
            powers = self("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)")
            unit = self(f"(CONVERSION_BASED_UNIT('INCH',{length})LENGTH_UNIT()NAMED_UNIT({powers}))")
        angle = self("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
        units = f"GLOBAL_UNIT_ASSIGNED_CONTEXT(({unit},{angle}))"
        self.space = self(f"(GEOMETRIC_REPRESENTATION_CONTEXT(3){units}REPRESENTATION_CONTEXT('',''))")
        self.application, self.origin = self("APPLICATION_CONTEXT('')"), self.frame((0, 0, 0))

    def frame(self, point, z=(0, 0, 1), x=(1, 0, 0)):
        axes = ",".join(self(f"DIRECTION('',{_reals(axis)})") for axis in (z, x))
        return self(f"AXIS2_PLACEMENT_3D('',{self.point(point)},{axes})")

    def point(self, point):
        return self(f"CARTESIAN_POINT('',{_reals(point)})")

    def product(self, name, solid=None):
        context = self(f"PRODUCT_CONTEXT('',{self.application},'mechanical')")
        product = self(f"PRODUCT('{name}','{name}','',({context}))")
        version = self(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
        context = self(f"PRODUCT_DEFINITION_CONTEXT('part definition',{self.application},'design')")
        definition = self(f"PRODUCT_DEFINITION('design','',{version},{context})")
        kind, items = ("FACETED_BREP_", f"{self.origin},{solid}") if solid else ("", self.origin)
        shape = self(f"{kind}SHAPE_REPRESENTATION('',({items}),{self.space})")
        holder = self(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
        self(f"SHAPE_DEFINITION_REPRESENTATION({holder},{shape})")
        return definition, shape

    def block(self, name, size, color=None, corner=0):
        faces = []
        for axis in range(3):
            for side in 0, 1:
                normal, u, v = np.roll(np.eye(3), -axis, axis=0)
                u, v = (u, v) if side else (v, u)
                corners = (side * normal + np.array([0 * u, u, u + v, v])) * size + corner
                loop = self(f"POLY_LOOP('',({','.join(map(self.point, corners))}))")
                plane = self(f"PLANE('',{self.frame(corners[0], np.cross(u, v), u)})")
                bound = self(f"FACE_OUTER_BOUND('',{loop},.T.)")
                faces.append(self(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
        shell = self(f"CLOSED_SHELL('',({','.join(faces)}))")
        solid = self(f"FACETED_BREP('',{shell})")
        if color:
            style = self(f"COLOUR_RGB('',{_reals(color)[1:-1]})")
            for record in (
                "FILL_AREA_STYLE_COLOUR('',{})",
                "FILL_AREA_STYLE('',({}))",
                "SURFACE_STYLE_FILL_AREA({})",
                "SURFACE_SIDE_STYLE('',({}))",
                "SURFACE_STYLE_USAGE(.BOTH.,{})",
                "PRESENTATION_STYLE_ASSIGNMENT(({}))",
                f"STYLED_ITEM('',({{}}),{solid})",
                f"MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION('',({{}}),{self.space})",
            ):
                style = self(record.format(style))
        return self.product(name, solid)

    def elsewhere(self, name, file):
        product, kind = self.product(name), self("DOCUMENT_TYPE('')")
        document = self(f"DOCUMENT_FILE('{file}','',$,{kind},'',$)")
        self(f"APPLIED_DOCUMENT_REFERENCE({document},'',({product[0]}))")
        return product

    def place(self, whole, part, point, name="NAUO1", x=(1, 0, 0)):
        use = self(f"NEXT_ASSEMBLY_USAGE_OCCURRENCE('1','{name}','',{whole[0]},{part[0]},$)")
        move = self(f"ITEM_DEFINED_TRANSFORMATION('','',{self.origin},{self.frame(point, x=x)})")
        relation = self(
            f"(REPRESENTATION_RELATIONSHIP('','',{part[1]},{whole[1]})"
            f"REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({move})SHAPE_REPRESENTATION_RELATIONSHIP())"
        )
        holder = self(f"PRODUCT_DEFINITION_SHAPE('','',{use})")
        self(f"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION({relation},{holder})")


def step_table(inches=False):
    """A top, and two trestles of two legs."""
    step = Step(inches)
    table, trestle = step.product("table"), step.product("trestle")
    top = step.block("Joe''s top; 1/2", (100, 60, 5), (0.2, 0.4, 0.8))
    leg = step.block(r"\X2\811A\X0\ gro\X\DF", (4, 4, 70), (1, 0, 0))
    step.place(trestle, leg, (0, 0, 0), "front leg")
    step.place(trestle, leg, (4, 56, 0), x=(0, 1, 0))
    step.place(table, top, (0, 0, 70))
    step.place(table, trestle, (0, 0, 0), "left")
    step.place(table, trestle, (96, 0, 0))
    return step.text()


class Ifc(Exchange):
    """IFC4 in millimetres, with a site at `origin` and one storey."""

    def __init__(self, origin=(0, 0, 0)):
        super().__init__("IFC4")
        self.guids, self.contained = {}, []
        self.context = self(
            f"IFCGEOMETRICREPRESENTATIONCONTEXT($,'Model',3,1.E-05,{self.frame((0, 0, 0))},$)"
        )
        units = self(f"IFCUNITASSIGNMENT(({self('IFCSIUNIT(*,.LENGTHUNIT.,.MILLI.,.METRE.)')}))")
        project = self(f"IFCPROJECT({self.head('project')},$,$,$,({self.context}),{units})")
        self.site_place = self(f"IFCLOCALPLACEMENT($,{self.frame(origin)})")
        site = self(f"IFCSITE({self.head('site')},$,{self.site_place},$,$,.ELEMENT.,$,$,$,$,$)")
        self.storey = self(f"IFCBUILDINGSTOREY({self.head('storey')},$,{self.site_place},$,$,.ELEMENT.,0.)")
        self.aggregate(project, site)
        self.aggregate(site, self.storey)

    def head(self, name=""):
        self.guids[name] = guid = f"0Guid{len(self.records):017}"
        return f"'{guid}',$,'{name}',$"

    def aggregate(self, whole, part):
        self(f"IFCRELAGGREGATES({self.head()},{whole},({part}))")

    def frame(self, point):
        return self(f"IFCAXIS2PLACEMENT3D({self(f'IFCCARTESIANPOINT({_reals(point)})')},$,$)")

    def block(self, size, color=None, transparency=0.0):
        middle = self(
            f"IFCAXIS2PLACEMENT2D({self(f'IFCCARTESIANPOINT({_reals(np.divide(size[:2], 2))})')},$)"
        )
        profile = self(f"IFCRECTANGLEPROFILEDEF(.AREA.,$,{middle},{size[0]}.,{size[1]}.)")
        up = self("IFCDIRECTION((0.,0.,1.))")
        solid = self(f"IFCEXTRUDEDAREASOLID({profile},{self.frame((0, 0, 0))},{up},{size[2]}.)")
        if color:
            shading = self(
                f"IFCSURFACESTYLESHADING({self(f'IFCCOLOURRGB($,{_reals(color)[1:-1]})')},{transparency})"
            )
            style = self(f"IFCSURFACESTYLE('paint',.BOTH.,({shading}))")
            self(f"IFCSTYLEDITEM({solid},({style}),$)")
        return self(f"IFCSHAPEREPRESENTATION({self.context},'Body','SweptSolid',({solid}))")

    def use_of(self, shape_map):
        same = self(f"IFCCARTESIANTRANSFORMATIONOPERATOR3D($,$,{self('IFCCARTESIANPOINT((0.,0.,0.))')},$,$)")
        item = self(f"IFCMAPPEDITEM({shape_map},{same})")
        return self(f"IFCSHAPEREPRESENTATION({self.context},'Body','MappedRepresentation',({item}))")

    def element(self, kind, name, shape, point=(0, 0, 0), rest="$,$"):
        place = self(f"IFCLOCALPLACEMENT({self.site_place},{self.frame(point)})")
        return self(
            f"{kind}({self.head(name)},$,{place},{self(f'IFCPRODUCTDEFINITIONSHAPE($,$,({shape}))')},{rest})"
        )

    def contain(self, holder, *elements):
        self(f"IFCRELCONTAINEDINSPATIALSTRUCTURE({self.head()},({','.join(elements)}),{holder})")


def ifc_room(origin=(0, 0, 0)):
    """A wall with a pane in an opening, and two columns of one type in a space."""
    ifc = Ifc(origin)
    wall = ifc.element("IFCWALL", "Wand groß 墙", ifc.block((4001, 200, 3000), (0.8, 0.4, 0.2)))
    hole = ifc.element("IFCOPENINGELEMENT", "hole", ifc.block((1000, 400, 1000)), (1000, -100, 1000))
    ifc(f"IFCRELVOIDSELEMENT({ifc.head()},{wall},{hole})")
    pane = ifc.element("IFCPLATE", "pane", ifc.block((500, 10, 1000), (0, 0, 1), 0.75), (1000, 100, 1000))
    room = ifc.element("IFCSPACE", "room", ifc.block((9000, 9000, 9000)), rest="$,.ELEMENT.,$,$")
    kind = ifc(f"IFCREPRESENTATIONMAP({ifc.frame((0, 0, 0))},{ifc.block((100, 100, 3000))})")
    columns = [ifc.element("IFCCOLUMN", f"column {x}", ifc.use_of(kind), (x, 2000, 0)) for x in (0, 3000)]
    ifc.aggregate(ifc.storey, room)
    ifc.contain(ifc.storey, wall, pane)
    ifc.contain(room, *columns)
    return ifc


def mesh_3mf(first="", second=""):
    """A square of side 10. The arguments are further attributes of its two triangles."""
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="0"/>\n' for x, y in ((0, 0), (10, 0), (10, 10), (0, 10)))
    triangles = f'<triangle v1="0" v2="1" v3="2" {first}/>\n<triangle v1="0" v2="2" v3="3" {second}/>'
    return f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"


def model_3mf(resources, build='<item objectid="1"/>', attributes=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" {attributes}
 xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02"
 xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06">
<resources>{resources}</resources><build>{build}</build></model>"""


def three_mf(model=None, more=None):
    kind = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"
    links = f'<Relationships><Relationship Target="/3D/My%20Part.model" Type="{kind}"/></Relationships>'
    model = model or model_3mf(f'<object id="1">{mesh_3mf()}</object>')
    return zipped({"_rels/.rels": links, "3D/my part.model": model} | (more or {}))


def fbx_array(name, values):
    values = np.ravel(values).tolist()
    return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"


def fbx_properties(properties):
    lines = (
        f'P: "{name}", "", "", "A",{",".join(map(str, np.ravel(value)))}\n'
        for name, value in properties.items()
    )
    return f"Properties70: {{\n{''.join(lines)}}}\n"


class Fbx:
    """ASCII. Each method adds an object, and returns its number."""

    def __init__(self, **settings):
        self.settings, self.objects, self.links = settings, [], []

    def add(self, kind, name="", subtype="", body="", properties=None, into=()):
        number = 100 + len(self.objects)
        body = fbx_properties(properties or {}) + body
        self.objects.append(f'{kind}: {number}, "{kind}::{name}", "{subtype}" {{\n{body}}}\n')
        for each in into:
            self.link(number, *each) if isinstance(each, tuple) else self.link(number, each)
        return number

    def link(self, child, parent, slot=None):
        self.links.append(f'C: "OP",{child},{parent}, "{slot}"\n' if slot else f'C: "OO",{child},{parent}\n')

    def node(self, name, parent=0, at=(0, 0, 0), **properties):
        return self.add("Model", name, "Mesh", "", {"Lcl Translation": at} | properties, [parent])

    def square(self, *nodes, slots=None):
        """A quad with uvs; or two triangles, if they have `slots` for materials."""
        corners = [0, 1, -3, 0, 2, -4] if slots else [0, 1, 2, -4]
        body = fbx_array("Vertices", [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]) + fbx_array(
            "PolygonVertexIndex", corners
        )
        layers = {"UV": ("ByVertice", "Direct", fbx_array("UV", [0, 0, 1, 0, 1, 1, 0, 1]))}
        if slots:
            layers["Material"] = "ByPolygon", "IndexToDirect", fbx_array("Materials", slots)
        for name, (mapping, reference, values) in layers.items():
            kinds = f'MappingInformationType: "{mapping}"\nReferenceInformationType: "{reference}"\n'
            body += f"LayerElement{name}: 0 {{\n{kinds}{values}}}\n"
        return self.add("Geometry", "square", "Mesh", body, into=nodes)

    def material(self, *nodes, **properties):
        return self.add("Material", "paint", "", 'ShadingModel: "phong"\n', properties, nodes)

    def texture(self, material, file, slot="DiffuseColor", content=None, **properties):
        names = f'FileName: "{file}"\nRelativeFilename: "{file}"\n'
        texture = self.add("Texture", "picture", "", names, properties, [(material, slot)])
        if content:
            body = f'{names}Content: , "{base64.b64encode(content).decode()}"\n'
            self.add("Video", "picture", "Clip", body, into=[texture])

    def take(self, name, target, slot, channel, values):
        """Linear, with a key each second from the first on."""
        second = 46186158000
        stack = self.add(
            "AnimationStack", name, properties={"LocalStart": second, "LocalStop": len(values) * second}
        )
        node = self.add("AnimationCurveNode", into=[self.add("AnimationLayer", into=[stack]), (target, slot)])
        keys = fbx_array("KeyTime", second * np.arange(1, len(values) + 1)) + fbx_array(
            "KeyValueFloat", values
        )
        keys += fbx_array("KeyAttrFlags", [4]) + fbx_array("KeyAttrDataFloat", [0] * 4)
        self.add(
            "AnimationCurve", body=keys + fbx_array("KeyAttrRefCount", [len(values)]), into=[(node, channel)]
        )

    def text(self):
        return (
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
            f"GlobalSettings: {{\n{fbx_properties(self.settings)}}}\n"
            f"Objects: {{\n{''.join(self.objects)}}}\nConnections: {{\n{''.join(self.links)}}}\n"
        )


def fbx_square():
    fbx = Fbx()
    fbx.square(fbx.node("square"))
    return fbx.text()
